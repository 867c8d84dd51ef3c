// HIP's spellings, for every backend.
#include <hip/hip_bf16.h>
#include <hip/hip_complex.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
#include <hip/hip_math_constants.h>
#include <hip/hip_runtime.h>
#include <stdint.h>

#include <cassert>
#include <type_traits>

// For one block of 32 threads, with `in` holding 1 to 32.
__global__ void spell(const float* in, double* out) {
  HIP_DYNAMIC_SHARED(float, shared)
  const cooperative_groups::thread_block block = cooperative_groups::this_thread_block();
  const uint32_t rank = hipThreadIdx_x;
  assert(rank == block.thread_rank());
  const float value = shared[rank] = in[rank];
  float tile_sum = value;
  for (int flip = 8; flip != 0; flip /= 2) tile_sum += __shfl_xor(tile_sum, flip);
  block.sync();
  if (rank != 18) return;

  float4 vector = 2.0f * make_float4(value, 1, 2, 3) + make_float4(157, 0, 0, 0);
  vector /= make_float4(1, 2, 4, 6);
  const __hip_bfloat16 coarse = __float2bfloat16(value * 27);
  out[0] = tile_sum;
  out[1] = shared[rank - 1];
  out[2] = __half2float(__hadd(__float2half(value), __float2half(45.5f)));
  out[3] = __bfloat162float(coarse);
  out[4] = vector.x * vector.y * vector.z * vector.w;
  out[5] = std::is_same<decltype(vector.x), float>::value ? 4 * atan(1.0) : 0;
  const hipDoubleComplex z = hipComplexFloatToDouble(make_hipFloatComplex(value, 1));
  out[6] = hipCimag(hipCdiv(hipCfma(z, z, make_hipDoubleComplex(2, 0)), make_hipDoubleComplex(0, -2)));
  out[7] = HIP_PIO4_F < HIP_INF_F ? HIP_SQRT_TWO : 0;
}
