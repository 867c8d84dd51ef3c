// What `run` and `qualify` share: finding the devices, and seeing which of them are free.
#pragma once

#include <span>

#include "core/checks/resolved_case.hpp"
#include "core/cli/execution.hpp"
#include "core/qualify/profile.hpp"

namespace gpuvet {

// Runs the cases on the devices that the options choose. Returns the exit status.
int run_on_devices(const Options& options, const Catalogue& catalogue, std::span<const Profile> profiles = {},
                   const Conduct& conduct = {});

}  // namespace gpuvet
