// Matrix products through cuBLASLt.
#include "plugins/common/matmul.hpp"

#include "plugins/cuda/cuda.hpp"
#include "plugins/cuda/driver.hpp"
#include "plugins/cuda/toolkit.hpp"

namespace gpuvet::plugin::cuda {
namespace {

constexpr LtDialect dialect{.method = "cublaslt",
                            .prefix = "cublasLt",
                            .compute_fp64 = 70,
                            .compute_fp32 = 68,
                            .compute_tf32 = 77,
                            .compute_int32 = 72,
                            .transpose_left = 3,
                            .transposed = 1};

Product prepare(const GpuvetProductShape& shape) {
  static const Library library(find_cublaslt().file);
  return prepare_lt_product(library, dialect, shape);
}

}  // namespace

const GpuvetMatmul* matmul() { return &Matmul<select, prepare>::table; }

}  // namespace gpuvet::plugin::cuda
