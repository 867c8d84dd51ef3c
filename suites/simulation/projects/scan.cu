// An inclusive prefix sum over the whole grid. After an even number of rounds the result is in `data`.
#include <cooperative_groups.h>

__global__ void scan(int* data, int* spare, int n, int rounds) {
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (int round = 0; round < rounds; ++round) {
    const int distance = 1 << round;
    const int* from = round % 2 == 0 ? data : spare;
    int* to = round % 2 == 0 ? spare : data;
    for (int at = grid.thread_rank(); at < n; at += grid.size())
      to[at] = from[at] + (at >= distance ? from[at - distance] : 0);
    grid.sync();
  }
}
