// Computations whose every bit is fixed, whatever the order in which blocks run.
// PLANTED_BUG stirs the clock into the lattice, and leaves the last block out of the sum.
#include <gpuvet.h>

constexpr int block = 256;

// Each block is a ring of coupled logistic maps. They are chaotic: one wrong bit grows, and spreads to its
// neighbours. No product feeds an addition except in fmaf, so a compiler has nothing to fuse, and every
// operation is one that IEEE 754 fixes.
__global__ void lattice(float* cells, int steps) {
  __shared__ float ring[2][block];
  const int at = threadIdx.x;
  float value = cells[gpuvet::global_index()];
#ifdef PLANTED_BUG
  if (at == 0) value *= 1 - float(clock64() % 4093) / 65536;
#endif
  for (int step = 0; step < steps; ++step) {
    float* now = ring[step % 2];
    now[at] = value;
    __syncthreads();
    const float mixed =
        fmaf(0.03125f, now[(at + 1) % block] + now[(at + block - 1) % block], 0.9375f * value);
    value = 3.9375f * mixed * (1 - mixed);
  }
  cells[gpuvet::global_index()] = value;
}

// Of the block's values, by halves.
__device__ float block_sum(float value) {
  __shared__ float partial[block];
  __syncthreads();
  partial[threadIdx.x] = value;
  for (unsigned half = block / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  __syncthreads();
  return partial[0];
}

// Whichever block ends last adds the blocks' sums, in the order of their numbers. There are `block` blocks.
__global__ void total(const float* terms, volatile float* sums, unsigned* finished, float* result, int n) {
  float own = 0;
  for (int at = int(gpuvet::global_index()); at < n; at += block * block) own += terms[at];
  own = block_sum(own);
  bool last = false;
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = own;
    __threadfence();
    last = atomicAdd(finished, 1u) == gridDim.x - 1;
    __threadfence();
  }
  if (!__syncthreads_or(last)) return;
#ifdef PLANTED_BUG
  const float all = block_sum(threadIdx.x < gridDim.x - 1 ? sums[threadIdx.x] : 0.0f);
#else
  const float all = block_sum(sums[threadIdx.x]);
#endif
  if (threadIdx.x == 0) *result = all;
}
