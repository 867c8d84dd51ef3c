// What `gpuvet bundle` copies of a CUDA toolkit.
#include <fmt/core.h>

#include "plugins/common/bundled.hpp"
#include "plugins/cuda/toolkit.hpp"
#include "plugins/support/boundary.hpp"

namespace gpuvet::plugin::cuda {
namespace {

namespace fs = std::filesystem;

std::string library_lines() {
  const Installed& nvrtc = toolkit();
  Installed blas = nvrtc;  // where there is none, the command then says that it found none
  try {
    blas = find_cublaslt();
  } catch (const Failure&) {
  }
  return bundle_lines("library", nvrtc.folder(),
                      {fmt::format("libnvrtc.so.{}", nvrtc.major),
                       fmt::format("libnvrtc-builtins.so.{}.*", nvrtc.major),
                       fmt::format("libnvJitLink.so.{}", nvrtc.major)}) +
         bundle_lines("library", blas.folder(), {fmt::format("libcublasLt.so.{}", blas.major)});
}

// Debian puts the toolkit's headers among the system's.
std::string header_lines(const fs::path& folder) {
  if (!fs::exists(folder / "stdio.h")) return bundle_lines("include", folder, {"*"});
  return bundle_lines("include", folder,
                      {"cuda*",
                       "cub",
                       "cublas*",
                       "cuComplex.h",
                       "cufft*",
                       "curand*",
                       "cccl",
                       "crt",
                       "nv",
                       "thrust",
                       "cooperative_groups*",
                       "mma.h",
                       "sm_*",
                       "device_*",
                       "driver_*",
                       "host_*.h",
                       "math_*",
                       "surface_*",
                       "texture_*",
                       "vector_*",
                       "builtin_types.h",
                       "library_types.h",
                       "channel_descriptor.h",
                       "common_functions.h",
                       "nvfunctional"});
}

}  // namespace

std::string bundle_contents() {
  const fs::path root = toolkit().folder().parent_path();
  const auto headers = find_headers(toolkit(), "cuda_fp16.h");
  return library_lines() + (headers ? header_lines(*headers) : "") +
         bundle_lines("licence", root, {"EULA.txt", "../../EULA.txt"}) +
         bundle_lines("driver", "", {"libcuda.so*", "libnvidia-*"});
}

}  // namespace gpuvet::plugin::cuda
