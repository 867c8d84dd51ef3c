// The kind "interop": memory and order shared with Vulkan, OpenGL or another process, judged by the data.
#pragma once

#include "core/checks/kind.hpp"

namespace gpuvet::interop {

Kind kind();

}  // namespace gpuvet::interop
