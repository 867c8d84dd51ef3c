// A plugin with one defect, which DEFECT names at build time.
#include <csignal>
#include <string_view>

#include "core/abi/plugin.h"
#include "plugins/faulty/slots.hpp"

namespace {

constexpr std::string_view defect = DEFECT;

constexpr auto unsupported = [](auto...) { return GPUVET_UNSUPPORTED; };

#define UNSUPPORTED(slot) .slot = unsupported,
constexpr GpuvetCompiler compiler{GPUVET_COMPILER_SLOTS(UNSUPPORTED)};
constexpr GpuvetRuntime runtime = [] {
  GpuvetRuntime table{GPUVET_RUNTIME_SLOTS(UNSUPPORTED)};
  if (defect == "empty-slot") table.launch = nullptr;
  return table;
}();

constexpr GpuvetPlugin table{
    .abi_version = GPUVET_ABI_VERSION + (defect == "wrong-version" ? 1 : 0),
    .size = defect == "short-table" ? offsetof(GpuvetPlugin, runtime) : sizeof(GpuvetPlugin),
    .name = DEFECT,
    .dialect = DEFECT,
    .target_prefix = DEFECT,
    .compiler = &compiler,
    .runtime = &runtime};

[[gnu::constructor]] void on_load() {
  if (defect != "crash-on-load") return;
  std::signal(SIGSEGV, SIG_DFL);
  std::raise(SIGSEGV);
}

}  // namespace

const GpuvetPlugin* gpuvet_plugin() { return defect == "no-table" ? nullptr : &table; }
