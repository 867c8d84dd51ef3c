// Settling the size of a launch on its device.
#pragma once

#include "core/checks/kernel/schedule.hpp"
#include "core/checks/workbench.hpp"

namespace gpuvet::kernel {

// All but the arguments. Throws SuiteError where nothing fits, and Unsupported.
GpuvetLaunch settle_geometry(const Launch& launch, const Workbench& bench, const Module& module,
                             GpuvetKernel* kernel);

}  // namespace gpuvet::kernel
