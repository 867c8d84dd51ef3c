// C = A B for row-major matrices of any size, a square tile at a time. A is m by k, and B is k by n.
#include <hip/hip_runtime.h>

#include <cstddef>
#include <type_traits>

namespace linear_algebra {

template <typename T, unsigned int TileSize>
__global__ void __launch_bounds__(TileSize* TileSize)
    matrix_product(const T* __restrict__ a, const T* __restrict__ b, T* __restrict__ c, const unsigned int m,
                   const unsigned int n, const unsigned int k) {
  static_assert(std::is_floating_point<T>::value, "the elements are floating-point numbers");
  __shared__ T a_tile[TileSize][TileSize];
  __shared__ T b_tile[TileSize][TileSize];

  const unsigned int tx = hipThreadIdx_x;
  const unsigned int ty = hipThreadIdx_y;
  const std::size_t row = hipBlockIdx_y * TileSize + ty;
  const std::size_t column = hipBlockIdx_x * TileSize + tx;

  T sum = 0;
  for (unsigned int start = 0; start < k; start += TileSize) {
    a_tile[ty][tx] = row < m && start + tx < k ? a[row * k + start + tx] : T(0);
    b_tile[ty][tx] = column < n && start + ty < k ? b[(start + ty) * n + column] : T(0);
    __syncthreads();
    for (unsigned int i = 0; i < TileSize; ++i) sum += a_tile[ty][i] * b_tile[i][tx];
    __syncthreads();
  }
  if (row < m && column < n) c[row * n + column] = sum;
}

}  // namespace linear_algebra
