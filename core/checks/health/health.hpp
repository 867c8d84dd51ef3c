// kind = "health": a reading of the device's telemetry over the run, as metrics for `limits` to judge.
#pragma once

#include "core/checks/kind.hpp"

namespace gpuvet::health {

Kind kind();

}  // namespace gpuvet::health
