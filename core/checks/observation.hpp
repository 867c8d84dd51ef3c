// A check that the supervisor judges from what it has observed. It compiles nothing and opens no device.
#pragma once

#include <utility>

#include "core/checks/kind.hpp"
#include "core/checks/observed.hpp"

namespace gpuvet {

class Observation final : public Check {
 public:
  explicit Observation(std::function<Outcome(const Observed&)> judge) : judge_(std::move(judge)) {}

  Plan plan() const override { return {.observe = judge_}; }
  Outcome run(const RunContext&) const override { return {}; }  // its plan does not run

 private:
  std::function<Outcome(const Observed&)> judge_;
};

}  // namespace gpuvet
