// What `gpuvet bundle` copies of a ROCm installation. The device libraries are inside comgr.
#include <fmt/core.h>

#include "plugins/common/bundled.hpp"
#include "plugins/hip/rocm.hpp"

namespace gpuvet::plugin::hip {

std::string bundle_contents(const std::filesystem::path& headers) {
  const std::filesystem::path folder = rocm().runtime.folder();
  const int major = rocm().runtime.major;
  std::string lines = bundle_lines(
      "library", folder, {fmt::format("libamdhip64.so.{}", major), "libhipblaslt.so.?", "librocblas.so.?"});
  if (rocm().hiprtc != rocm().runtime.file)
    lines += bundle_lines("library", folder, {fmt::format("libhiprtc.so.{}", major)});
  if (rocm().builtins)
    lines += bundle_lines("library", folder, {fmt::format("libhiprtc-builtins.so.{}", major)});
  if (rocm().comgr) lines += bundle_lines("library", rocm().comgr->parent_path(), {"libamd_comgr.so.?"});
  // conda-forge's runtime wants its own libstdc++.
  if (std::filesystem::exists(folder / "../conda-meta"))
    lines += bundle_lines("library", folder, {"libstdc++.so.6"});
  lines += bundle_lines("lib", folder, {"hipblaslt", "rocblas"});
  if (!headers.empty()) lines += bundle_lines("include", headers, {"hip*", "roc*", "hsa", "half", "thrust"});
  return lines +
         bundle_lines("licence", folder / "../share/doc",
                      {"hip", "amd_comgr", "hsa-runtime64", "hipblaslt", "rocblas"}) +
         bundle_lines("driver", "", {"libdrm*"});
}

}  // namespace gpuvet::plugin::hip
