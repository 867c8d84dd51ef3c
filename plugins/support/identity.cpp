#include "plugins/support/identity.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/stat.h>

namespace gpuvet::plugin {

std::filesystem::path plugin_file() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&plugin_file), &info);
  return std::filesystem::absolute(info.dli_fname);
}

std::string stamp(const std::filesystem::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return fmt::format("{} absent\n", file.string());
  return fmt::format("{} {} {}.{}\n", file.string(), status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

}  // namespace gpuvet::plugin
