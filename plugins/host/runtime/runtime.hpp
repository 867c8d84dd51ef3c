// The host backend's runtime: devices, memory, streams, events and modules.
#pragma once

#include "core/abi/plugin.h"

namespace gpuvet::host {

extern const GpuvetRuntime runtime_table;

}  // namespace gpuvet::host
