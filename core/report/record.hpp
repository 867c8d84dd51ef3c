// The events of runs, gathered for the outputs that need to see a run whole.
#pragma once

#include <span>

#include "core/report/events.hpp"
#include "core/report/tally.hpp"
#include "core/report/trace.hpp"

namespace gpuvet {

// What was sampled from one device.
struct History {
  std::map<std::string, Trace, std::less<>> traces;  // by reading
  double last_at = 0;
  double last_interval = 0;

  const Trace* find(std::string_view reading) const;
};

struct RunRecord {
  StartEvent start;
  Tally tally;
  std::vector<CheckEvent> checks;
  std::vector<ProblemEvent> problems;
  std::map<std::string, History> histories;  // by device
  bool ended = false;
  EndEvent end{Verdict::inconclusive, Doubt::unfinished, "the run is still going, or was killed"};
};

// Whether its verdict, or one of its problems, has this cause.
bool is_in_doubt(const RunRecord& run, Doubt doubt);

// Never empty.
using Runs = std::span<const RunRecord>;

// A StartEvent begins another run.
void record(std::vector<RunRecord>& runs, const RunEvent& event);

// That of the only run; of several, a pass only if each is one.
EndEvent overall_verdict(std::span<const EndEvent> ends);
EndEvent overall_verdict(Runs runs);

// Seconds since 1970, or 0 if the run does not say.
std::int64_t start_time(const StartEvent& start);

// Empty if it is not there.
std::string_view fact_of(const DeviceEvent& device, const std::string& name);

}  // namespace gpuvet
