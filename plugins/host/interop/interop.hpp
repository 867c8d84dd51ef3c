// The host backend's parts for sharing. It has none for semaphores, because lavapipe exports none.
#pragma once

#include "core/abi/interop.h"

namespace gpuvet::host {

extern const GpuvetExternalMemory external_memory_table;
extern const GpuvetGl gl_table;
extern const GpuvetIpc ipc_table;

}  // namespace gpuvet::host
