#include <cooperative_groups.h>
#include <cuda_runtime.h>

struct Sum {
  const float* from;
  float terms[3];
  float* to;
};
enum Level : char { low, high = 5 };
__constant__ Sum settings;

__device__ void add(const Sum& sum) { *sum.to = *sum.from + sum.terms[0] + sum.terms[1] + sum.terms[2]; }
__global__ void add_up(Sum sum) { add(sum); }
__global__ void add_up_settings() { add(settings); }
__global__ void show(Level level, float* out) { *out = level; }
__global__ void last(const float4* in, float* out) { *out = in->w; }
__global__ void bump(cudaTextureObject_t in, float* out) { *out = tex1Dfetch<float>(in, 0) + 1; }
__global__ void count_warps(float* out) { *out = float(blockDim.x) / warpSize; }

__global__ void meet(float* out) {
  if (blockIdx.x == 3) __trap();
  cooperative_groups::this_grid().sync();
  *out = 5;
}
