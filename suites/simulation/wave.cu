// The wave equation on an n by n membrane whose rim, one cell outside it, is held at zero, by leapfrog steps.
// c is the Courant number. PLANTED_BUG starts from rest as if the membrane had been at rest a step before.

__device__ double laplacian(const double* u, int x, int y, int n) {
  const auto at = [&](int column, int row) {
    return column < 0 || column >= n || row < 0 || row >= n ? 0.0 : u[row * n + column];
  };
  return at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1) - 4 * at(x, y);
}

// Where a membrane that is now at rest was one step ago.
__global__ void release(const double* u, double* old, double c, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
#ifdef PLANTED_BUG
  old[y * n + x] = u[y * n + x];
#else
  old[y * n + x] = u[y * n + x] + 0.5 * c * c * laplacian(u, x, y, n);
#endif
}

// The next step takes the place of the last but one.
__global__ void advance(const double* u, double* old, double c, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < n && y < n) old[y * n + x] = 2 * u[y * n + x] - old[y * n + x] + c * c * laplacian(u, x, y, n);
}
