// Taking every case through every seat. Seats go side by side, and each takes its cases in order.
#pragma once

#include <span>

#include "core/report/report.hpp"
#include "core/run/job.hpp"
#include "core/run/monitor.hpp"

namespace gpuvet {

// Returns when every case is reported, or on a signal.
void supervise(Crew& crew, std::span<const Seat> seats, std::span<const Case> cases, const RunSettings& run,
               Report& report, Monitor* monitor = nullptr);

}  // namespace gpuvet
