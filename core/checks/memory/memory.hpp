// The kind "memory": patterns written to device memory, shared memory or registers, and read back.
#pragma once

#include "core/checks/kind.hpp"

namespace gpuvet::memory {

Kind kind();

}  // namespace gpuvet::memory
