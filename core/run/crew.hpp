// All of a run's workers, and the one place where the supervisor waits: for them, for a deadline, or for a
// signal.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/run/worker.hpp"

namespace gpuvet {

// From its construction on, the process takes SIGINT, SIGTERM and SIGHUP only through `interruption`.
class Crew {
 public:
  Crew();
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  // Waits for every worker to be gone, so that whatever runs next finds the devices free.
  ~Crew();

  std::shared_ptr<Worker> hire(const std::string& plugin_file);
  void stop_all();
  // Also waits for them to be gone.
  void dismiss_all();

  // Returns when something has happened, and after a tenth of a second at the latest.
  void wait();
  // False if a signal came first.
  bool wait_until(const std::function<bool()>& condition);

  // The signal's number, or 0.
  int interruption() const { return interruption_; }

 private:
  Descriptor signals_;
  std::string scratch_folder_;  // the workers' TMPDIR: one that is killed cannot tidy up
  std::vector<std::shared_ptr<Worker>> workers_;
  int interruption_ = 0;
};

}  // namespace gpuvet
