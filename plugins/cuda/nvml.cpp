#include "plugins/cuda/nvml.hpp"

#include <bit>

#include "plugins/cuda/toolkit.hpp"

namespace gpuvet::plugin::cuda::nvml {
namespace {

struct FieldValue {
  enum Type : int { real, uint32, ulong, uint64, int64, int32, uint16 };

  Field field;
  unsigned scope;
  std::int64_t timestamp, latency;
  Type type;
  Result result;
  std::uint64_t bits;
};

Failure failure_from(const Library& nvml, Result result) {
  const char* (*error_text)(Result) = nullptr;
  nvml.bind(error_text, "nvmlErrorString");
  const bool absent = result == driver_not_loaded || result == gpu_is_lost || result == reset_required ||
                      result == gpu_not_found;
  return {absent ? GPUVET_NO_DEVICE : GPUVET_OTHER_ERROR, error_text(result), result, "NVML"};
}

Library start() {
  Library nvml = load_from_driver("libnvidia-ml.so.1", "NVIDIA's management library");
  Result (*initialise)() = nullptr;
  nvml.bind(initialise, "nvmlInit_v2");
  if (const Result result = initialise(); result != success) throw failure_from(nvml, result);
  return nvml;
}

}  // namespace

const Library& library() {
  static const Library started = start();
  return started;
}

Failure failure(Result result) { return failure_from(library(), result); }

std::optional<std::string> Questions::text(const char* name) {
  char buffer[128] = "";
  if (!ask(name, buffer, unsigned{sizeof buffer - 1})) return std::nullopt;
  return buffer;
}

Count Questions::field(Field which, unsigned link) {
  FieldValue value{.field = which, .scope = link};
  const Result result = call("nvmlDeviceGetFieldValues", device_, 1, &value);
  if (!answered(result == success ? value.result : result)) return std::nullopt;
  switch (value.type) {
    case FieldValue::real:
      return static_cast<std::int64_t>(std::bit_cast<double>(value.bits));
    case FieldValue::uint32:
      return static_cast<std::uint32_t>(value.bits);
    case FieldValue::int32:
      return static_cast<std::int32_t>(value.bits);
    case FieldValue::uint16:
      return static_cast<std::uint16_t>(value.bits);
    default:
      return value.bits;
  }
}

void Questions::require_a_sign_of_life() const {
  if (any_unknown_error_ && !any_answer_) {
    throw Failure(GPUVET_NO_DEVICE, "the GPU answers no question", unknown, "NVML");
  }
}

bool Questions::answered(Result result) {
  if (result == gpu_is_lost || result == reset_required) throw failure(result);
  any_answer_ |= result == success;
  any_unknown_error_ |= result == unknown;
  return result == success;
}

}  // namespace gpuvet::plugin::cuda::nvml
