#include "core/report/tally.hpp"

#include <fmt/core.h>

#include <numeric>

#include "core/base/lines.hpp"
#include "core/base/text.hpp"

namespace gpuvet {

size_t Counts::total() const { return std::accumulate(counts_.begin(), counts_.end(), size_t{0}); }

void Tally::add(const RunEvent& event) {
  if (const auto* device = std::get_if<DeviceEvent>(&event)) devices_.push_back({*device, {}});
  if (const auto* problem = std::get_if<ProblemEvent>(&event); problem && problem->doubt != Doubt::none) {
    std::optional<ProblemEvent>& first = problem->doubt == Doubt::busy      ? first_busy_
                                         : problem->doubt == Doubt::blessed ? blessing_
                                                                            : first_doubt_;
    if (!first) first = *problem;
  }
  const auto* check = std::get_if<CheckEvent>(&event);
  if (check == nullptr) return;
  const Status status = check->outcome.status;
  ++counts_[status];
  for (DeviceTally& tally : devices_) {
    if (tally.device.device == check->device) ++tally.counts[status];
  }
  if (status == Status::skip && check->required && !first_required_skip_) {
    first_required_skip_ = fmt::format("{} is required, and was skipped on {}", check->id, check->device);
  }
}

size_t Tally::planned() const {
  size_t cases = 0;
  for (const DeviceTally& tally : devices_) cases += tally.device.cases;
  return cases;
}

EndEvent Tally::verdict() const {
  const auto in_doubt = [](Doubt doubt, std::string message) {
    return EndEvent{Verdict::inconclusive, doubt, std::move(message)};
  };
  if (const size_t failures = counts_[Status::fail]; failures != 0) {
    return {Verdict::fail, Doubt::none, counted(failures, "case") + " failed"};
  }
  if (first_doubt_) return in_doubt(first_doubt_->doubt, std::string(first_line(first_doubt_->message)));
  if (const size_t errors = counts_[Status::error]; errors != 0)
    return in_doubt(Doubt::error, counted(errors, "case") + " could not be judged");
  if (first_required_skip_) return in_doubt(Doubt::required_skipped, *first_required_skip_);
  // Last of the causes, since a scheduler takes it to mean that nothing else is wrong.
  if (first_busy_) return in_doubt(Doubt::busy, first_busy_->message);
  if (blessing_) return in_doubt(Doubt::blessed, std::string(first_line(blessing_->message)));
  if (devices_.empty()) return in_doubt(Doubt::no_device, "there was no device to run on");
  for (const auto& [device, counts] : devices_) {
    if (counts.total() != device.cases)
      return in_doubt(Doubt::internal, "some cases gave no result on " + device.device);
    if (counts[Status::pass] + counts[Status::compiled] == 0)
      return in_doubt(Doubt::nothing_ran, "nothing passed on " + device.device);
  }
  return {Verdict::pass};
}

}  // namespace gpuvet
