// The part of a Job that serves --bless and --dump.
#include <fmt/core.h>

#include "core/run/blessing.hpp"
#include "core/run/job.hpp"

namespace gpuvet {

std::optional<std::string> Job::reason_not_to_bless(const Plan& plan) const {
  if (plan.golden_files.empty()) return "it has no golden file for --bless to record";
  if (settings_.xfail) return "it is known to fail, so --bless records nothing from it";
  return std::nullopt;
}

std::optional<ProblemEvent> Job::keep(CheckEvent& event) const {
  if (run_.blessing != nullptr) run_.blessing->settle(token_, event);
  if (!dump_ || (event.outcome.status != Status::fail && event.outcome.status != Status::error))
    return std::nullopt;
  try {
    dump(event);
  } catch (const std::system_error& error) {
    return ProblemEvent{
        fmt::format("the dump of {} on {} is incomplete: {}", event.id, event.device, error.what()),
        Doubt::output};
  }
  return std::nullopt;
}

void Job::dump(CheckEvent& event) const {
  const Trial& own = trials_.front();
  Outcome& outcome = event.outcome;
  // An error of the suite's is one in making the buffers, and a device's may be that they are far too large.
  if (own.run && own.plan.dump_inputs && own.outcome->status != Status::error && !dump_->has_buffers()) {
    try {
      outcome.message += own.plan.dump_inputs(*own.builds.front()->call->answer<Built>()->compiled,
                                              digest(test_.id, seed_).low, dump_->folder());
    } catch (const SuiteError& error) {
      outcome.message += fmt::format("\nthe buffers are not in the dump: {}", error.what());
    }
  }
  const std::string folder = dump_->publish(event);
  outcome.message += "\nits files are in " + folder;
  dump_->add_account(event);
  for (const Trial& trial : trials_) {
    if (&trial != &own && outcome.cause != Cause::control) break;
    for (size_t index = 0; index < trial.builds.size(); ++index) {
      const auto* built = trial.builds[index]->call->answer<Built>();
      dump_->add_program(
          (&trial == &own ? "" : "control/") + (index == 0 ? "" : fmt::format("program-{}", index)),
          trial.plan.programs[index].program, built != nullptr ? built->compiled.get() : nullptr);
    }
  }
}

}  // namespace gpuvet
