// Where cases go: a device, or under `gpuvet compile` a target.
#pragma once

#include <string>

#include "core/checks/observed.hpp"
#include "core/run/backends.hpp"

namespace gpuvet {

class Watch;

enum class Use : std::uint8_t {
  free,
  busy,   // another process has it, and it is left alone
  shared  // the same, and the user wants it tested anyway
};

struct Seat {
  const Backend* backend = nullptr;
  std::string label;  // "cuda:0" or "sm_90"
  std::uint32_t index = 0;
  Facts facts;
  // The rest are for a run that has the monitor.
  Watch* watch = nullptr;
  Use use = Use::free;
  std::vector<std::string> lost_neighbours;
  Standard standard;
};

DeviceName name_of(const Seat& seat);

Seat device_seat(const Backend& backend, std::uint32_t index);
Seat target_seat(const Backend& backend, const std::string& target);

// Whether a --device argument names it: by index, label, UUID or PCI address.
bool is_named(const Seat& seat, const std::string& name);

}  // namespace gpuvet
