// The host backend's runtime. Work runs inside the call that queues it, so streams keep their order for free.
#pragma once

#include "core/abi/kernels.h"

namespace gpuvet::host {

extern const GpuvetRuntime runtime_table;
extern const GpuvetCooperative cooperative_table;

}  // namespace gpuvet::host
