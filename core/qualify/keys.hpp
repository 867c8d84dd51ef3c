// The description of the keys of levels and profiles.
#pragma once

#include "core/suite/key.hpp"

namespace gpuvet {

extern const Section level_keys;
extern const Section part_keys;
extern const Section profile_keys;
extern const Section fact_range_keys;

Names fact_names();

}  // namespace gpuvet
