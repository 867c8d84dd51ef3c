// A kernel check at several resolutions, and the order at which its errors fall.
#pragma once

#include <memory>

#include "core/checks/kernel/spec.hpp"

namespace gpuvet::kernel {

using ReadSpec = Spec (*)(Keys setup, Keys stated);
using MakeCheck = std::function<std::unique_ptr<Check>(Spec spec)>;

// Reads the check once for each value of its `refine`. Without that key it is the one check that `make`
// gives.
std::unique_ptr<Check> read_refined(Keys setup, Keys stated, ReadSpec read, const MakeCheck& make);

}  // namespace gpuvet::kernel
