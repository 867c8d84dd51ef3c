// Planted facts and readings, and a telemetry part for a plugin that has none.
#pragma once

#include <span>

#include "core/device/plugin.hpp"
#include "plugins/faulty/faults.hpp"

namespace gpuvet::faulty {

// GPUVET_READ_SENSORS or GPUVET_READ_COUNTERS, or 0 if there is no such reading.
std::uint32_t class_of_reading(std::string_view name);

// Gives `sink` the values as the faults change them, in order. The device itself keeps to its real limits.
void misstate(NamedValues values, std::span<const Fault* const> faults, const GpuvetSink* sink);

// Names a device of the runtime as a telemetry part would.
GpuvetStatus identify_by(const GpuvetRuntime& runtime, uint32_t index, const GpuvetSink* facts,
                         GpuvetError* error);

}  // namespace gpuvet::faulty
