// A check's launches, and the order in which they run.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/expression/expression.hpp"

namespace gpuvet::kernel {

using BufferIndex = size_t;

// A struct, whose bytes are a buffer's initial contents.
struct ByValue {
  static constexpr size_t max_bytes = 64 << 10;

  BufferIndex buffer = 0;
};

// In an expression, variable 0 is the step.
using Argument = std::variant<BufferIndex, Expression, ByValue>;

struct Launch {
  std::string kernel;
  std::array<std::uint32_t, 3> grid{1, 1, 1};
  std::array<std::uint32_t, 3> block{1, 1, 1};
  std::uint32_t shared_bytes = 0;
  bool shared_opt_in = false;
  std::vector<Argument> arguments;
  std::optional<bool> refused;  // false when absent, but then not stated
};

using Swap = std::array<BufferIndex, 2>;

// One launch, or a loop of stages.
struct Stage {
  std::optional<size_t> launch;  // its position among the check's launches
  std::vector<Stage> body;
  std::optional<std::uint64_t> repeat;  // when absent it runs once, at the step of the loop around it
  std::vector<Swap> swaps;              // in order, after each repeat
};

// Of the stage and all within it.
std::vector<Swap> swaps_of(const Stage& stage);

}  // namespace gpuvet::kernel
