// A kernel check, as read from its keys.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/checks/kernel/schedule.hpp"
#include "core/checks/kind.hpp"

namespace gpuvet::kernel {

constexpr std::uint64_t max_elements = std::uint64_t{1} << 40;

struct Values {
  std::vector<Number> numbers;
};
struct Bits {
  std::vector<std::uint64_t> patterns;
};
// Variable 0 is the index, and variable 1 + N the initial element of buffer N.
struct Formula {
  Expression expression;
};
struct Range {
  Number low = 0;
  Number high = 0;
};
struct File {
  std::string path;
};
// A rule that gives the element at any index. A Range stands for random elements within it.
using Contents = std::variant<Values, Bits, Formula, Range, File>;

struct Buffer {
  std::string name;
  Place place;
  std::optional<Type> type;
  std::optional<std::uint64_t> count;  // unknown only while there is no device
  std::optional<Contents> contents;
  std::string symbol;    // the device variable that it mirrors, if any
  bool scratch = false;  // only kernels write and read it
};

// Any one that holds is enough.
struct Tolerance {
  std::optional<double> ulp;
  std::optional<double> abs;
  std::optional<double> rel;
};

struct SameAs {
  BufferIndex other = 0;
};
struct Statistic {
  enum class Of : std::uint8_t { sum, mean, min, max, rms };
  static constexpr std::string_view names[] = {"sum", "mean", "min", "max", "rms"};

  Of of = Of::sum;
  Expression expected;
};

struct Expectation {
  BufferIndex buffer = 0;
  std::variant<Contents, SameAs, Range, Statistic> form;
  Tolerance tolerance;
  std::vector<std::string> metrics;  // the names under which the buffer's first elements are reported
};

// How the image reaches the driver.
struct Load {
  double keep = 1;  // the share of it that is not zeroed
  bool refused = false;
};

struct Spec {
  std::string suite_file;
  PlannedProgram program;
  Load load;
  std::vector<Buffer> buffers;
  std::vector<Launch> launches;
  Stage schedule;
  std::vector<Expectation> expectations;
  Ending ending;
};

// Whether a kernel is ever handed the buffer.
bool is_reached(const Spec& spec, BufferIndex buffer);

}  // namespace gpuvet::kernel
