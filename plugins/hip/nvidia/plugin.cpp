// The HIP plugin for an NVIDIA GPU, whose compiler is NVRTC. Its runtime links the driver, which loading a
// plugin must not start, so that is a library of its own, opened on first use.
#include <boost/pfr/core.hpp>
#include <tuple>

#include "core/abi/kernels.h"
#include "plugins/common/library.hpp"
#include "plugins/cuda/cuda.hpp"
#include "plugins/support/boundary.hpp"
#include "plugins/support/identity.hpp"

namespace gpuvet::plugin {
namespace {

const GpuvetPlugin& linked_parts() {
  static const Library library(plugin_file().parent_path() / GPUVET_LINKED_RUNTIME);
  static const GpuvetPlugin* parts = [] {
    const GpuvetPlugin* (*get)() = nullptr;
    library.bind(get, "gpuvet_hip_parts");
    return get();
  }();
  return *parts;
}

template <auto Part, size_t Slot, class... Arguments>
GpuvetStatus forward(Arguments... arguments) {
  try {
    return boost::pfr::get<Slot>(*(linked_parts().*Part))(arguments...);
  } catch (const Failure& failure) {
    return report(failure, std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)));
  }
}

template <auto Part>
const auto* forwarding_table() {
  using Table = std::remove_cvref_t<decltype(*(GpuvetPlugin{}.*Part))>;
  static constexpr Table table = []<size_t... Slot>(std::index_sequence<Slot...>) {
    return Table{&forward<Part, Slot>...};
  }(std::make_index_sequence<boost::pfr::tuple_size_v<Table>>());
  return &table;
}

}  // namespace
}  // namespace gpuvet::plugin

const GpuvetPlugin* gpuvet_plugin() {
  namespace plugin = gpuvet::plugin;
  static const GpuvetPlugin table{.abi_version = GPUVET_ABI_VERSION,
                                  .size = sizeof(GpuvetPlugin),
                                  .name = "hip-nvidia",
                                  .dialect = "cuda",
                                  .target_prefix = "sm_",
                                  .compiler = plugin::cuda::compiler(),
                                  .runtime = plugin::forwarding_table<&GpuvetPlugin::runtime>(),
                                  .linker = plugin::cuda::linker(),
                                  .textures = plugin::forwarding_table<&GpuvetPlugin::textures>(),
                                  .cooperative = plugin::forwarding_table<&GpuvetPlugin::cooperative>()};
  return &table;
}
