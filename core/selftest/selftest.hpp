// Planting each fault on each device, and reporting it as a case.
#pragma once

#include <span>

#include "core/report/report.hpp"
#include "core/run/job.hpp"
#include "core/selftest/faults.hpp"

namespace gpuvet::selftest {

// `cases` are the checks that the list names, and `command` is how to run that list again. Returns when every
// fault is reported, or on a signal.
void conduct(Crew& crew, std::span<const Seat> seats, const FaultList& list, std::span<const Case> cases,
             const RunSettings& run, const std::string& command, Report& report);

}  // namespace gpuvet::selftest
