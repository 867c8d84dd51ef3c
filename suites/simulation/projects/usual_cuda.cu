// CUDA's spellings, for every backend.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <float.h>
#include <math_constants.h>
#include <stdio.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdint>
#include <limits>

namespace cg = cooperative_groups;

// For one block of 32 threads, with `in` holding 1 to 32.
__global__ void spell(const float* in, double* out) {
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<16> tile = cg::tiled_partition<16>(block);
  const float value = in[block.thread_rank()];
  const float tile_sum = cg::reduce(tile, value, cg::plus<float>());
  const float below = __shfl_up_sync(0xffffffff, value, 1);
  __syncwarp();
  if (block.thread_rank() != 18) return;

  const __half2 pair = __hfma2(__floats2half2_rn(value, 2), __float2half2_rn(3), __floats2half2_rn(1, 0.5f));
  const __nv_bfloat16 coarse = __float2bfloat16(value * 27);
  out[0] = tile_sum;
  out[1] = below;
  out[2] = __low2float(pair) + __half2float(__high2half(pair));
  out[3] = __bfloat162float(coarse);
  out[4] = std::uint8_t(value * 10) + std::max(std::sqrt(value + 6), 1.0f);
  out[5] = std::numeric_limits<std::int32_t>::max() == INT_MAX && value * FLT_EPSILON > 0 ? M_PI : 0;
  const cuComplex z = make_cuComplex(value, 1);
  out[6] = cuCabsf(cuCdivf(cuCmulf(z, cuConjf(z)), make_cuComplex(0, 2)));
  out[7] = CUDART_PIO4_F < CUDART_INF_F ? CUDART_SQRT_TWO : 0;
}
