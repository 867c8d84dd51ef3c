// A libcuda.so.1 that has no device. FAKE_CUDA_VERSION is its version, and FAKE_CUDA_INIT what cuInit
// answers.
#include <cstdlib>
#include <string>
#include <string_view>

namespace {

// Aborts when the variable is unset, which proves that a call was not made.
int setting(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) std::abort();
  return std::stoi(value);
}

int initialise(unsigned /*flags*/) { return setting("FAKE_CUDA_INIT"); }

int name_error(int /*code*/, const char** text) {
  *text = "the fake driver's error";
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

int cuDriverGetVersion(int* version) {
  *version = setting("FAKE_CUDA_VERSION");
  return 0;
}

int cuGetProcAddress_v2(const char* symbol, void** address, int version, unsigned long /*flags*/,
                        void* /*status*/) {
  *address = reinterpret_cast<void*>(&std::abort);
  if (std::string_view(symbol) == "cuInit") *address = reinterpret_cast<void*>(&initialise);
  if (std::string_view(symbol).starts_with("cuGetError")) *address = reinterpret_cast<void*>(&name_error);
  return version == 12000 ? 0 : 1;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
