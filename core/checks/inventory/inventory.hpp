// kind = "inventory": the machine has the GPUs that it should have, each with a driver.
#pragma once

#include "core/checks/kind.hpp"

namespace gpuvet::inventory {

Kind kind();

}  // namespace gpuvet::inventory
