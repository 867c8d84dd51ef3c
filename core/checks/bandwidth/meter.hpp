// What the measurements share: their keys, their kernels, and how samples become a metric.
#pragma once

#include <functional>
#include <vector>

#include "core/checks/memory/sweeper.hpp"

namespace gpuvet::bandwidth {

struct Spec {
  NamedValues facts;
  std::uint64_t bytes = 0;  // of each buffer; 0 leaves it to the measurement
  double seconds = 0.1;
};

using Samples = std::vector<double>;

// Calls `sample` until the time is up, and a few times at least.
void repeat_for(double seconds, const std::function<void()>& sample);
// The median, with the first quarter left out: a device and its link take a while to wake.
Metric summary(std::string name, Samples samples, std::string unit, Better better);
// In GB/s. The events have happened.
double rate(std::uint64_t bytes, const Event& start, const Event& end);

struct Meter {
  const Spec& spec;
  const RunContext& context;
  const Device& device = context.bench.device();
  const Stream& stream = context.bench.stream();
  memory::Sweeper sweeper{context, spec.facts};

  // The check's `bytes`; or else `usual`, or less on a device that has little.
  std::uint64_t buffer_bytes(std::uint64_t usual) const;
  // Waits for the stream, and throws a Defect if work is missing or a word was wrong.
  void verify(std::string_view what, std::string_view advice);
};

// Each throws a Defect.
Outcome measure_host_link(Meter& meter);
Outcome measure_peers(Meter& meter);

}  // namespace gpuvet::bandwidth
