// Holding a run's metrics to their limits. A miss blames the device only if nothing else was using what it
// measured.
#pragma once

#include <optional>

#include "core/checks/kind.hpp"
#include "core/run/seat.hpp"
#include "core/run/watch.hpp"

namespace gpuvet {

class Measurement {
 public:
  Measurement() = default;
  Measurement(const Seat& seat, const std::string& id, std::vector<LimitRule> stated);

  // The profile has a limit for it, which a skip would leave unjudged.
  bool required() const;

  // For an outcome that nothing else can have disturbed, or a control's.
  Outcome judge(Outcome outcome) const;

  // Takes the outcome of a run that `measures`. `alone` is whether no other device was at work.
  void take(Outcome outcome, const Plan& plan, bool alone);
  bool pending() const { return taken_.has_value(); }
  // The last word, once the monitor has looked for other users. Nothing, and no longer pending, if the case
  // must run again with the other devices idle.
  std::optional<Outcome> conclude();

 private:
  Watch* watch_ = nullptr;
  bool shared_ = false;
  std::vector<LimitRule> stated_;
  std::vector<LimitRule> of_profile_;
  std::optional<Outcome> taken_;
  Watch::Time taken_at_;
  bool missed_ = false;
  bool try_alone_ = false;
  std::optional<Outcome> beside_others_;
};

}  // namespace gpuvet
