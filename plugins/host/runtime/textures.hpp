// The host backend's textures. prelude/textures.h samples them.
#pragma once

#include "core/abi/kernels.h"

namespace gpuvet::host {

extern const GpuvetTextures textures_table;

}  // namespace gpuvet::host
