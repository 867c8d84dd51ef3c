// The part of NVML that the telemetry uses. It is declared here because a partial toolkit has no nvml.h; the
// tests hold it against a library that is built from that header.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "plugins/common/library.hpp"
#include "plugins/common/telemetry.hpp"

namespace gpuvet::plugin::cuda::nvml {

using Handle = void*;  // of a GPU, a MIG instance or an event set

enum Result : int {
  success = 0,
  no_permission = 4,
  insufficient_size = 7,
  driver_not_loaded = 9,
  function_not_found = 13,
  gpu_is_lost = 15,
  reset_required = 16,
  blocked_by_system = 17,
  gpu_not_found = 28,
  unknown = 999
};

enum class Field : unsigned {
  retired_single_bit = 29,
  retired_double_bit = 30,
  retirement_pending = 31,
  memory_temperature = 82,
  link_count = 91,
  links_to_switches = 147,
  link_replays = 161,
  link_recoveries = 162,
  link_state = 165,
  instant_power = 186,
  slowdown_margin = 194,
  link_recoveries_5 = 215  // NVLink 5 has this in place of the two counters above
};

constexpr int die_sensor = 0;
constexpr int slowdown_threshold = 1;
constexpr int multiprocessor_clock = 1;
constexpr int memory_clock = 2;
constexpr int corrected = 0;
constexpr int uncorrected = 1;
constexpr int since_driver_load = 0;
constexpr unsigned link_asleep = 2;
constexpr unsigned unknown_remote = 0xff;
constexpr std::uint64_t xid_event = 0x8;

// The reasons for which clocks are held down.
constexpr std::uint64_t idle = 0x1;
constexpr std::uint64_t power_cap = 0x4;
constexpr std::uint64_t hardware_slowdown = 0x8;
constexpr std::uint64_t software_thermal = 0x20;
constexpr std::uint64_t hardware_thermal = 0x40;
constexpr std::uint64_t power_brake = 0x80;

struct PciInfo {
  char legacy_address[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char address[32];
};

struct Memory {
  unsigned version = sizeof(Memory) | 2U << 24;
  std::uint64_t total = 0, reserved = 0, free = 0, used = 0;
};

struct Margin {
  unsigned version = sizeof(Margin) | 1U << 24;
  int celsius = 0;  // below the highest operating temperature
};

struct Event {
  Handle device;
  std::uint64_t type, xid;
  unsigned gpu_instance, compute_instance;
};

// Loads and starts NVML on first use. Throws Failure.
const Library& library();

Failure failure(Result result);

// A driver that is too old for a function says so as NVML would.
template <class... Arguments>
Result call(const char* name, Arguments... arguments) {
  const auto function = library().find<Result (*)(Arguments...)>(name);
  return function != nullptr ? function(arguments...) : function_not_found;
}

// A run of questions to one device. What it cannot answer is absent; if it is lost, they throw
// GPUVET_NO_DEVICE.
class Questions {
 public:
  explicit Questions(Handle device) : device_(device) {}

  template <class... Arguments>
  bool ask(const char* name, Arguments... arguments) {
    return answered(call(name, device_, arguments...));
  }

  // For a function whose last parameter is the answer.
  template <class Value = unsigned, class... Arguments>
  Count number(const char* name, Arguments... arguments) {
    Value value = 0;
    return ask(name, arguments..., &value) ? Count(value) : std::nullopt;
  }

  std::optional<std::string> text(const char* name);

  // A negative value comes in two's complement.
  Count field(Field which, unsigned link = 0);

  // Some drivers give no verdict on a lost GPU, only an unknown error for every question.
  void require_a_sign_of_life() const;

 private:
  bool answered(Result result);

  Handle device_;
  bool any_answer_ = false;
  bool any_unknown_error_ = false;
};

}  // namespace gpuvet::plugin::cuda::nvml
