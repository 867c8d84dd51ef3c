#include "tests/fuzz/input.hpp"

#include <cstdlib>

#include "core/base/files.hpp"

namespace gpuvet::testing {

std::string as_file(std::string_view bytes) {
  std::string path = "./input";
  write_all(open_to_write(path).get(), bytes, path);
  return path;
}

void insist(bool holds) {
  if (!holds) std::abort();
}

}  // namespace gpuvet::testing

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  gpuvet::testing::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
