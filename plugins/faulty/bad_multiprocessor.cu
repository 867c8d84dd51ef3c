// Goes before a program. On one multiprocessor, one lane's single-precision fused multiply-add has its last
// bit wrong. That multiprocessor is the one that runs the last block of the first grid, since an id that is
// named beforehand may not exist.
#include <gpuvet.h>

namespace gpuvet_planted {

constexpr unsigned none = ~0U;
constexpr int bad_lane = 5;

static __device__ unsigned bad_multiprocessor = none;

static __device__ __attribute__((noinline)) bool is_on_bad_multiprocessor() {
  const unsigned here = gpuvet::multiprocessor_id();
  const volatile unsigned& bad = bad_multiprocessor;
  if (bad == none && blockIdx.x == gridDim.x - 1 && atomicCAS(&bad_multiprocessor, none, here) == none)
    printf("planted at: multiprocessor %u\n", here);
  return bad == here;
}

static __device__ inline float fused(float a, float b, float c) {
  const unsigned error = gpuvet::lane() == bad_lane && is_on_bad_multiprocessor();
  return gpuvet::bit_cast<float>(gpuvet::bit_cast<unsigned>(fmaf(a, b, c)) ^ error);
}

}  // namespace gpuvet_planted

#define fmaf gpuvet_planted::fused
#line 1
