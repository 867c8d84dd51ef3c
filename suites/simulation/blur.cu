// One pass of a separable Gaussian blur: along rows if Across, or else along columns. Beyond its edge the
// image is its mirror image. Pixels are of type T and sums are floats. PLANTED_BUG repeats the edge's pixel
// there instead.
#include <gpuvet.h>

constexpr int radius = 6;
constexpr int tile_width = 32, tile_height = 8;  // the block of `tiled`

__device__ int inside(int at, int size) {
#ifdef PLANTED_BUG
  return at < 0 ? 0 : at >= size ? size - 1 : at;
#else
  return at < 0 ? -1 - at : at >= size ? 2 * size - 1 - at : at;
#endif
}

template <class T, bool Across>
__global__ void plain(const T* in, T* out, const float* weights, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int k = -radius; k <= radius; ++k) {
    const int from = Across ? y * width + inside(x + k, width) : inside(y + k, height) * width + x;
    sum += weights[k + radius] * float(in[from]);
  }
  out[y * width + x] = T(sum);
}

// A block reads its pixels once, with their apron, into shared memory.
template <class T, bool Across>
__global__ void tiled(const T* in, T* out, const float* weights, int width, int height) {
  constexpr int apron_x = Across ? radius : 0, apron_y = Across ? 0 : radius;
  __shared__ float tile[tile_height + 2 * apron_y][tile_width + 2 * apron_x];
  const int left = blockIdx.x * tile_width, top = blockIdx.y * tile_height;
  for (int row = threadIdx.y; row < tile_height + 2 * apron_y; row += tile_height) {
    for (int column = threadIdx.x; column < tile_width + 2 * apron_x; column += tile_width) {
      tile[row][column] =
          float(in[inside(top + row - apron_y, height) * width + inside(left + column - apron_x, width)]);
    }
  }
  __syncthreads();
  const int x = left + threadIdx.x, y = top + threadIdx.y;
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int k = 0; k <= 2 * radius; ++k)
    sum += weights[k] * (Across ? tile[threadIdx.y][threadIdx.x + k] : tile[threadIdx.y + k][threadIdx.x]);
  out[y * width + x] = T(sum);
}
