#include "core/checks/kernel/launch.hpp"

#include <fmt/format.h>

#include <utility>

namespace gpuvet::kernel {
namespace {

std::string shape_of(const Launch& launch) {
  return fmt::format("{} with a grid of {}, blocks of {} and {} bytes of dynamic shared memory",
                     launch.kernel, fmt::join(launch.grid, "x"), fmt::join(launch.block, "x"),
                     launch.shared_bytes);
}

// A signature does not give a struct's size, so the driver may read on past the buffer: it finds zeros.
std::vector<std::byte> struct_bytes(const BoundBuffer& buffer) {
  std::vector<std::byte> bytes(ByValue::max_bytes);
  buffer.initial->generate(0, buffer.count, bytes.data());
  return bytes;
}

}  // namespace

struct Launcher::Prepared {
  GpuvetKernel* kernel = nullptr;
  std::vector<std::uint64_t> values;
  std::vector<std::vector<std::byte>> structs;
  std::vector<void*> pointers;
  bool opted_in = false;
};

Module load_image(const Device& device, const Compiled& build, const Load& load) {
  const std::string& image = artefact_of(build, "", "image");
  if (load.keep == 1) return {device, image};
  // Drivers take an image's address and not its size, so the cut part has to be there, as zeros.
  std::string cut = image.substr(0, static_cast<size_t>(load.keep * static_cast<double>(image.size())));
  cut.resize(image.size());
  return {device, cut};
}

Launcher::Launcher(const Site& site) : site_(site), prepared_(site.spec.launches.size()) {
  for (size_t index = 0; index < prepared_.size(); ++index) {
    const Launch& launch = site.spec.launches[index];
    Prepared& prepared = prepared_[index];
    prepared.kernel = site.module.kernel(artefact_of(site.build, "lowered:", launch.kernel));
    prepared.values.resize(launch.arguments.size());
    for (size_t position = 0; position < launch.arguments.size(); ++position) {
      const Argument& argument = launch.arguments[position];
      prepared.pointers.push_back(&prepared.values[position]);
      if (const auto* whole = std::get_if<ByValue>(&argument)) {
        prepared.pointers.back() =
            prepared.structs.emplace_back(struct_bytes(site.binding.buffers[whole->buffer])).data();
      } else if (const auto* expression = std::get_if<Expression>(&argument)) {
        prepared.values[position] = argument_bits(*expression, site.binding.signatures[index], position, 0);
      }
    }
  }
}

Launcher::~Launcher() = default;

std::optional<Outcome> Launcher::run(std::vector<BufferIndex>& slots) {
  mirror_symbols(false);
  std::optional<Outcome> stopped = run(site_.spec.schedule, 0, slots);
  if (!stopped) mirror_symbols(true);
  return stopped;
}

std::optional<Outcome> Launcher::run(const Stage& stage, std::uint64_t step,
                                     std::vector<BufferIndex>& slots) {
  for (std::uint64_t done = 0; done < stage.repeat.value_or(1); ++done) {
    if (stage.repeat) step = done;
    if (stage.launch) {
      if (std::optional<Outcome> stopped = launch(*stage.launch, step, slots)) return stopped;
    }
    for (const Stage& inner : stage.body) {
      if (std::optional<Outcome> stopped = run(inner, step, slots)) return stopped;
    }
    for (const auto [a, b] : stage.swaps) std::swap(slots[a], slots[b]);
  }
  return std::nullopt;
}

std::optional<Outcome> Launcher::launch(size_t index, std::uint64_t step,
                                        std::span<const BufferIndex> slots) {
  const Launch& launch = site_.spec.launches[index];
  Prepared& prepared = prepared_[index];
  for (size_t position = 0; position < launch.arguments.size(); ++position) {
    const Argument& argument = launch.arguments[position];
    if (const auto* buffer = std::get_if<BufferIndex>(&argument)) {
      prepared.values[position] = reinterpret_cast<std::uintptr_t>(site_.arena.address(slots[*buffer]));
    } else if (const auto* expression = std::get_if<Expression>(&argument);
               expression && expression->varies()) {
      prepared.values[position] = argument_bits(*expression, site_.binding.signatures[index], position, step);
    }
  }
  try {
    if (launch.shared_opt_in && !std::exchange(prepared.opted_in, true))
      site_.module.allow_shared_bytes(prepared.kernel, launch.shared_bytes);
    site_.bench.stream().launch(prepared.kernel,
                                {.grid = {launch.grid[0], launch.grid[1], launch.grid[2]},
                                 .block = {launch.block[0], launch.block[1], launch.block[2]},
                                 .shared_bytes = launch.shared_bytes,
                                 .arguments = prepared.pointers.data()});
  } catch (const PluginError& error) {
    if (error.status() != GPUVET_REFUSED) throw;
    if (launch.refused == true) return std::nullopt;
    Outcome failure = failed(
        Cause::refused, fmt::format("the driver refused to launch {}\n{}", shape_of(launch), error.what()));
    failure.stated = launch.refused.has_value();
    return failure;
  }
  if (launch.refused != true) return std::nullopt;
  return failed(Cause::expectation, "the driver should have refused to launch " + shape_of(launch));
}

// Copies each symbol's buffer to its variable, or back. One with no contents leaves the variable as compiled.
void Launcher::mirror_symbols(bool back) const {
  const auto& [spec, binding, build, module, bench, arena] = site_;
  for (BufferIndex index = 0; index < spec.buffers.size(); ++index) {
    const Buffer& buffer = spec.buffers[index];
    if (buffer.symbol.empty()) continue;
    const std::span<std::byte> variable = module.variable(artefact_of(build, "lowered:", buffer.symbol));
    if (variable.size() != binding.buffers[index].bytes()) {
      throw SuiteError(fmt::format("{} has {} bytes, and its symbol {} has {}", buffer.name,
                                   binding.buffers[index].bytes(), buffer.symbol, variable.size()));
    }
    if (back) {
      bench.stream().copy(GPUVET_ON_DEVICE, arena.address(index), variable.data(), variable.size());
    } else if (buffer.contents) {
      bench.stream().copy(GPUVET_ON_DEVICE, variable.data(), arena.address(index), variable.size());
    }
  }
}

}  // namespace gpuvet::kernel
