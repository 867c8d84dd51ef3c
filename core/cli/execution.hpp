// What the commands that run cases share: the outputs, and taking the cases from start to verdict.
#pragma once

#include <functional>

#include "core/cli/catalogue.hpp"
#include "core/report/report.hpp"
#include "core/run/job.hpp"
#include "core/run/monitor.hpp"

namespace gpuvet {

// Takes the place of running the cases as they are.
using Conduct = std::function<void(Crew&, std::span<const Seat>, const RunSettings&, Report&)>;

// Opens the outputs, and runs the cases on the seats that `find_seats` gives. That may add problems to the
// report. Returns the exit status.
int execute(const Options& options, const Catalogue& catalogue, Crew& crew,
            const std::function<std::vector<Seat>(Report&)>& find_seats, Monitor* monitor = nullptr,
            const Conduct& conduct = {});

}  // namespace gpuvet
