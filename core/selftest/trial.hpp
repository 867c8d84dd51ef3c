// One run of some checks, in fresh workers that reach the devices through the plugin that plants faults.
#pragma once

#include <map>
#include <span>

#include "core/report/report.hpp"
#include "core/run/job.hpp"

namespace gpuvet::selftest {

// What became of one device.
struct Findings {
  std::map<std::string, CheckEvent> checks;  // by id
  std::string trouble;                       // that belongs to no check
  double seconds = 0;
};

// `seats` are of one backend, and the findings are in their order. `progress` is called as the run goes.
// Leaves no worker, and stops early on a signal.
std::vector<Findings> run_trial(Crew& crew, std::span<const Seat* const> seats, const std::string& plants,
                                std::span<const Case> cases, RunSettings run,
                                const std::function<void()>& progress);

}  // namespace gpuvet::selftest
