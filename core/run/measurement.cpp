#include "core/run/measurement.hpp"

#include <fmt/core.h>

#include "core/base/figures.hpp"
#include "core/suite/selection.hpp"

namespace gpuvet {
namespace {

void add_figures(Outcome& alone, const Outcome& beside_others) {
  for (const Metric& metric : beside_others.metrics) {
    if (metric.limit.admits(metric.value)) continue;
    const auto again = std::ranges::find(alone.metrics, metric.name, &Metric::name);
    if (again != alone.metrics.end()) {
      alone.message +=
          fmt::format("{}{} was {} beside the other devices, and {} alone", alone.message.empty() ? "" : "\n",
                      metric.name, quantity(metric.value, metric.unit), quantity(again->value, again->unit));
    }
    alone.metrics.push_back({metric.name + "_beside_others", metric.value, metric.unit});
  }
}

}  // namespace

Measurement::Measurement(const Seat& seat, const std::string& id, std::vector<LimitRule> stated)
    : watch_(seat.watch), shared_(seat.use == Use::shared), stated_(std::move(stated)) {
  for (const auto& [glob, rule] : seat.standard.limits) {
    if (glob_selects(glob, id)) of_profile_.push_back(rule);
  }
}

bool Measurement::required() const { return !std::ranges::all_of(of_profile_, &LimitRule::optional); }

Outcome Measurement::judge(Outcome outcome) const {
  hold_to_limits(outcome, stated_, of_profile_);
  return outcome;
}

void Measurement::take(Outcome outcome, const Plan& plan, bool alone) {
  missed_ = hold_to_limits(outcome, stated_, of_profile_);
  try_alone_ = missed_ && plan.shares_a_link && !alone;
  taken_ = std::move(outcome);
  taken_at_ = std::chrono::steady_clock::now();
}

std::optional<Outcome> Measurement::conclude() {
  const bool suspect = missed_ && watch_ != nullptr && !shared_;
  if (suspect && !watch_->counted_since(taken_at_)) return std::nullopt;
  Outcome outcome = *std::exchange(taken_, std::nullopt);
  if (const std::optional<std::string> other = suspect ? watch_->other_user_beside_ours() : std::nullopt) {
    Outcome doubt = erred(Cause::device, fmt::format("the device was free at the start, but now {}\n{}",
                                                     *other, outcome.message));
    doubt.metrics = std::move(outcome.metrics);
    return doubt;
  }
  if (try_alone_) {
    beside_others_ = std::move(outcome);
    return std::nullopt;
  }
  if (beside_others_) add_figures(outcome, *beside_others_);
  return outcome;
}

}  // namespace gpuvet
