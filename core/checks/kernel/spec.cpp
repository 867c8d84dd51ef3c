#include "core/checks/kernel/spec.hpp"

#include <algorithm>

namespace gpuvet::kernel {

std::vector<Swap> swaps_of(const Stage& stage) {
  std::vector<Swap> swaps = stage.swaps;
  for (const Stage& inner : stage.body) std::ranges::copy(swaps_of(inner), std::back_inserter(swaps));
  return swaps;
}

bool is_reached(const Spec& spec, BufferIndex buffer) {
  std::vector<bool> reached(spec.buffers.size());
  for (const Launch& launch : spec.launches) {
    for (const Argument& argument : launch.arguments) {
      if (const auto* passed = std::get_if<BufferIndex>(&argument)) reached[*passed] = true;
    }
  }
  const std::vector<Swap> swaps = swaps_of(spec.schedule);
  for (size_t round = 0; round < swaps.size(); ++round) {
    for (const auto [a, b] : swaps) reached[a] = reached[b] = reached[a] || reached[b];
  }
  return !spec.buffers[buffer].symbol.empty() || reached[buffer];
}

}  // namespace gpuvet::kernel
