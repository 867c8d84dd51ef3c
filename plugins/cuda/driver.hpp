// What the plugin's optional parts need of the runtime, to make calls of their own to CUDA's driver.
#pragma once

#include <cuda.h>

#include "core/abi/plugin.h"

namespace gpuvet::plugin::cuda {

// Makes it this thread's current device.
void select(GpuvetDevice* device);
// Throws a Failure for an error of a call on the current device.
void check(CUresult result);
// The driver's call of this name, in the form that it had in CUDA 12.0.
void* find_call(const char* symbol);

}  // namespace gpuvet::plugin::cuda
