// The kind "burn": matrix products at full power, each compared with an answer that the host knows.
#pragma once

#include "core/checks/kind.hpp"

namespace gpuvet::burn {

Kind kind();

}  // namespace gpuvet::burn
