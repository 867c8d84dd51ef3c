// Turns an image about its centre, leaving the interpolation and the edges to the texture unit.
#include <cuda_runtime.h>
#include <math.h>

__global__ void rotateImage(float* rotated, cudaTextureObject_t image, int width, int height, float angle) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;

  const float dx = x + 0.5f - 0.5f * width;
  const float dy = y + 0.5f - 0.5f * height;
  const float u = (dx * cosf(angle) - dy * sinf(angle)) / width + 0.5f;
  const float v = (dx * sinf(angle) + dy * cosf(angle)) / height + 0.5f;
  rotated[y * width + x] = tex2D<float>(image, u, v);
}
