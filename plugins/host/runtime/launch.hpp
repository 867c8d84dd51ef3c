// Launching kernels on the host backend, and the limits that a launch must keep to.
#pragma once

#include <cstdint>

#include "core/abi/kernels.h"

namespace gpuvet::host {

// Slots of the runtime's table. They throw plugin::Failure.
void allow_shared_bytes(GpuvetDevice* device, GpuvetKernel* kernel, std::uint32_t bytes);
void prefer_cache(GpuvetDevice* device, GpuvetKernel* kernel, GpuvetCachePreference hint);
void occupancy(GpuvetDevice* device, GpuvetKernel* kernel, std::uint32_t threads, GpuvetOccupancy* answer);
void launch(GpuvetDevice* device, GpuvetStream* stream, GpuvetKernel* kernel, const GpuvetLaunch* shape);

extern const GpuvetCooperative cooperative_table;

}  // namespace gpuvet::host
