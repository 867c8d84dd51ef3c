// Convolves the rows of an image with a filter in constant memory. Outside the image it reads zeros.
#include <assert.h>
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

#define FILTER_RADIUS 4
#define FILTER_LENGTH (2 * FILTER_RADIUS + 1)
#define TILE_W 32
#define TILE_H 4

__constant__ float c_Filter[FILTER_LENGTH];

extern "C" __global__ void convolveRows(float* d_Output, const float* d_Input, int imageW, int imageH) {
  __shared__ float s_Tile[TILE_H][TILE_W + 2 * FILTER_RADIUS];
  cg::thread_block cta = cg::this_thread_block();
  assert(blockDim.x == TILE_W && blockDim.y == TILE_H);

  const int left = blockIdx.x * TILE_W;
  const int y = blockIdx.y * TILE_H + threadIdx.y;
  for (int column = threadIdx.x; column < TILE_W + 2 * FILTER_RADIUS; column += TILE_W) {
    const int x = left + column - FILTER_RADIUS;
    s_Tile[threadIdx.y][column] = x >= 0 && x < imageW && y < imageH ? d_Input[y * imageW + x] : 0.0f;
  }
  cg::sync(cta);

  const int x = left + threadIdx.x;
  if (x >= imageW || y >= imageH) return;
  float sum = 0.0f;
#pragma unroll
  for (int tap = 0; tap < FILTER_LENGTH; tap++)
    sum += c_Filter[FILTER_LENGTH - 1 - tap] * s_Tile[threadIdx.y][threadIdx.x + tap];
  d_Output[y * imageW + x] = sum;
}
