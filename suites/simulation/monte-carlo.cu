// Monte Carlo on Philox4x32-10, the counter-based generator of <gpuvet.h>.
// PLANTED_BUG 1 swaps the halves of a key and throws darts with one number for both coordinates, and 2 gives
// every thread the same stream.
#include <gpuvet.h>

// Four words of counter and two of key for each thread.
__global__ void encrypt(const uint32_t* given, uint32_t* words) {
  const uint32_t* own = given + 6 * threadIdx.x;
#if PLANTED_BUG == 1
  const uint64_t key = uint64_t(own[4]) << 32 | own[5];
#else
  const uint64_t key = uint64_t(own[5]) << 32 | own[4];
#endif
  const gpuvet::Words4 result = gpuvet::philox({{own[0], own[1], own[2], own[3]}}, key);
  for (int k = 0; k < 4; ++k) words[4 * threadIdx.x + k] = result.word[k];
}

__device__ gpuvet::Random own_stream(const uint64_t* seed) {
#if PLANTED_BUG == 2
  return {*seed, 0};
#else
  return {*seed, gpuvet::global_index()};
#endif
}

// How many of a thread's darts at the unit square land within the unit circle.
__global__ void throw_darts(const uint64_t* seed, uint32_t* hits, int draws) {
  gpuvet::Random random = own_stream(seed);
  uint32_t inside = 0;
  for (int dart = 0; dart < draws; ++dart) {
    const float x = random.next_float();
#if PLANTED_BUG == 1
    const float y = x;
#else
    const float y = random.next_float();
#endif
    inside += x * x + y * y < 1;
  }
  hits[gpuvet::global_index()] = inside;
}

// Galton's board: each bit of a word sends a ball left or right, into one of 33 bins.
__global__ void drop_balls(const uint64_t* seed, uint32_t* bins, int draws) {
  __shared__ uint32_t of_block[33];
  if (threadIdx.x < 33) of_block[threadIdx.x] = 0;
  __syncthreads();
  gpuvet::Random random = own_stream(seed);
  for (int ball = 0; ball < draws; ++ball) atomicAdd(&of_block[__popc(random.next_u32())], 1u);
  __syncthreads();
  if (threadIdx.x < 33) atomicAdd(&bins[threadIdx.x], of_block[threadIdx.x]);
}
