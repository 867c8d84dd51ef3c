// What the vendors' telemetry parts share: the table over a list of GPUs, and values that may be absent.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>

#include "core/abi/telemetry.h"
#include "plugins/support/boundary.hpp"

namespace gpuvet::plugin {

using Count = std::optional<std::uint64_t>;

inline void put_known(const GpuvetSink* sink, const char* key, const std::optional<std::string>& text) {
  if (text && !text->empty()) put(sink, key, *text);
}

inline void put_known(const GpuvetSink* sink, const char* key, Count count) {
  if (count) put(sink, key, std::to_string(*count));
}

// For a sensor, at which zero is how some drivers say that they have none.
inline void put_sensed(const GpuvetSink* sink, const char* key, Count count, double per_unit = 1) {
  if (count.value_or(0) != 0) put(sink, key, fmt::format("{}", static_cast<double>(*count) / per_unit));
}

// Absent only if both are.
inline Count sum(Count a, Count b) { return a || b ? Count(a.value_or(0) + b.value_or(0)) : std::nullopt; }

// `Gpus()` gives the machine's list, whose items have `identify` and `read`.
template <auto Gpus>
class Telemetry {
  static auto& at(uint32_t index) {
    if (index >= Gpus().size())
      throw Failure(GPUVET_INVALID_ARGUMENT, fmt::format("there is no GPU {}", index));
    return Gpus()[index];
  }
  static void count(uint32_t* count) {
    if (Gpus().empty()) throw Failure(GPUVET_NO_DEVICE, "the driver sees no GPU");
    *count = static_cast<uint32_t>(Gpus().size());
  }
  static void identify(uint32_t index, const GpuvetSink* facts) { at(index).identify(facts); }
  static void read(uint32_t index, uint32_t what, const GpuvetSink* readings) {
    at(index).read(what, readings);
  }

 public:
  static constexpr GpuvetTelemetry table{entry<count>, entry<identify>, entry<read>};
};

}  // namespace gpuvet::plugin
