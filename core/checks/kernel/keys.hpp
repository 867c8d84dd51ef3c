// The description of a kernel check's keys.
#pragma once

#include "core/suite/key.hpp"
#include "core/suite/overlay.hpp"

namespace gpuvet::kernel {

extern const Section kernel_keys;
extern const Section load_keys;
extern const Section buffer_keys;
extern const Section texture_keys;
extern const Section launch_keys;
extern const Section by_value_keys;
extern const Section expect_keys;
extern const Section slice_keys;
extern const Section reference_keys;
extern const Section timing_keys;

// Which keys take the place of which, in an overlay.
std::vector<Replacement> replacements();

}  // namespace gpuvet::kernel
