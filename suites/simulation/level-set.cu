// One step towards the signed distance from the zero contour of `start`, on an n by n grid of spacing h:
// Godunov's upwind scheme for phi_t = sign (1 - |grad phi|), with the cells beside the contour held in place
// after Russo and Smereka (2000). PLANTED_BUG lets those cells move like the others.

// The square of the upwind slope along one axis, from the rises to a cell from its two neighbours.
__device__ float upwind_square(float from_before, float from_after) {
  const float rise = fmaxf(fmaxf(from_before, from_after), 0);
  return rise * rise;
}

__global__ void reinitialise(const float* start, const float* phi, float* next, float h, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
  // At the edge a cell is its own neighbour. Distances only flow outward there.
  const int cell = y * n + x;
  const int west = cell - (x > 0), east = cell + (x < n - 1);
  const int north = cell - (y > 0 ? n : 0), south = cell + (y < n - 1 ? n : 0);
  const float sign = start[cell] < 0 ? -1 : 1;
#ifndef PLANTED_BUG
  if (sign * start[west] < 0 || sign * start[east] < 0 || sign * start[north] < 0 ||
      sign * start[south] < 0) {
    const float across = start[east] - start[west], down = start[south] - start[north];
    next[cell] = 2 * h * start[cell] / sqrtf(across * across + down * down);
    return;
  }
#endif
  const auto rise_from = [&](int other) { return sign * (phi[cell] - phi[other]); };
  const float rise = sqrtf(upwind_square(rise_from(west), rise_from(east)) +
                           upwind_square(rise_from(north), rise_from(south)));
  next[cell] = phi[cell] + 0.5f * sign * (h - rise);
}
