// --rerun: what an earlier run left to be done, from its results file.
#pragma once

#include <map>
#include <set>

#include "core/cli/grammar.hpp"
#include "core/report/events.hpp"

namespace gpuvet {

// Gives `command` the seed and the choices of the earlier run, where the command line does not give its own.
// Throws UsageError.
void inherit_choices(const Command& command, Options& options);

class EarlierRun {
 public:
  // Throws UsageError if nothing can be read of the file.
  explicit EarlierRun(const std::string& path);

  const StartEvent& start() const { return start_; }
  // The cases that stood in the way of a pass, and the devices that had such a case or did not finish.
  const std::set<std::string>& troubled() const { return troubled_; }
  const std::set<std::string>& troubled_devices() const { return troubled_devices_; }
  // The run was incomplete, and some device gave no result for this case.
  bool never_finished(const std::string& id) const;

 private:
  StartEvent start_;
  std::set<std::string> troubled_;
  std::set<std::string> troubled_devices_;
  std::map<std::string, std::set<std::string>> finished_;  // the devices, by case
  size_t device_count_ = 0;
  bool complete_ = true;
};

}  // namespace gpuvet
