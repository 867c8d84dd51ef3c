#include "core/checks/kernel/spec.hpp"

#include <algorithm>

namespace gpuvet::kernel {

std::vector<Swap> swaps_of(const Stage& stage) {
  std::vector<Swap> swaps = stage.swaps;
  for (const Stage& inner : stage.body) std::ranges::copy(swaps_of(inner), std::back_inserter(swaps));
  return swaps;
}

Formula formula_over(Expression expression, const Shape& shape, size_t buffers) {
  Formula formula{std::move(expression), shape};
  for (BufferIndex index = 0; index < buffers; ++index) {
    if (formula.expression.uses(static_cast<std::uint32_t>(formula.first_buffer() + index)))
      formula.inputs.push_back(index);
  }
  return formula;
}

std::vector<BufferIndex> looked_at(const Expectation& expectation) {
  if (expectation.of) return std::get<Formula>(*expectation.of).inputs;
  if (const auto* same = std::get_if<SameAs>(&expectation.form)) return {expectation.buffer, same->other};
  return {expectation.buffer};
}

bool has_expected_elements(const Expectation& expectation) {
  return std::holds_alternative<Contents>(expectation.form) ||
         std::holds_alternative<SameAs>(expectation.form);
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
