// Running a burn: when products are queued, for a steady or a pulsed load.
#pragma once

#include "core/checks/burn/spec.hpp"
#include "core/checks/kind.hpp"

namespace gpuvet::burn {

Outcome run_burn(const Spec& spec, const RunContext& context);

}  // namespace gpuvet::burn
