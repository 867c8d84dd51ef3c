// Reads textures at evenly spaced places.
#include <cuda_runtime.h>

__global__ void along(cudaTextureObject_t row, float first, float spacing, float* out) {
  out[threadIdx.x] = tex1D<float>(row, first + spacing * threadIdx.x);
}

// Each thread reads the centre of the texel that is two before its own, on both axes.
__global__ void shifted(cudaTextureObject_t image, float4* out) {
  out[threadIdx.y * blockDim.x + threadIdx.x] = tex2D<float4>(image, threadIdx.x - 1.5f, threadIdx.y - 1.5f);
}

__global__ void turn(cudaTextureObject_t from, int2* to) {
  const int2 pair = tex1Dfetch<int2>(from, (threadIdx.x + 1) % blockDim.x);
  to[threadIdx.x] = make_int2(pair.x + 1000, pair.y + 1000);
}
