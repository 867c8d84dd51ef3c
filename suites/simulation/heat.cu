// One explicit step of the heat equation on an n by n grid whose border, one cell outside it, is held at
// zero. PLANTED_BUG 1 takes the eastern neighbour for the western one too, and 2 puts the border half a cell
// too near.

__global__ void diffuse(const double* u, double* next, double r, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
#if PLANTED_BUG == 2
  const double border = -u[y * n + x];
#else
  const double border = 0;
#endif
  const auto at = [&](int column, int row) {
    return column < 0 || column >= n || row < 0 || row >= n ? border : u[row * n + column];
  };
#if PLANTED_BUG == 1
  const double west = at(x + 1, y);
#else
  const double west = at(x - 1, y);
#endif
  next[y * n + x] = at(x, y) + r * (west + at(x + 1, y) + at(x, y - 1) + at(x, y + 1) - 4 * at(x, y));
}
