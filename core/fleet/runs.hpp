// The runs in one file, which may be a results file, several joined, or the log of some containers.
#pragma once

#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/fleet/fleet.hpp"

namespace gpuvet {

// Numbers the measures, for all the threads that read files.
struct MeasureIndex {
  std::mutex lock;
  std::unordered_map<std::string, std::uint32_t> numbers;
  std::vector<Measure> measures;
};

// How the reason ends for a log that has none.
constexpr std::string_view no_results = ": not a results file, nor a log with results in it";

// At least one. A run that does not name its host has the name of its pod, or else of the file.
std::vector<FleetNode> read_runs(const std::string& path, MeasureIndex& index);

}  // namespace gpuvet
