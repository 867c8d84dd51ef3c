// The parts of the CUDA plugin's table.
#pragma once

#include "core/abi/plugin.h"

namespace gpuvet::plugin::cuda {

const GpuvetCompiler* compiler();
const GpuvetLinker* linker();
const GpuvetMatmul* matmul();
const GpuvetRuntime* runtime();
const GpuvetTelemetry* telemetry();

}  // namespace gpuvet::plugin::cuda
