#include "core/checks/kernel/agreement.hpp"

#include <fmt/format.h>

#include "core/checks/kernel/answers.hpp"
#include "core/checks/kernel/layout.hpp"

namespace gpuvet::kernel {
namespace {

std::string key_of(size_t spec, const std::string& buffer) { return fmt::format("{} {}", spec, buffer); }

// Gives each expectation its answer, and drops those whose witness has none.
void settle(Spec& spec, size_t position, const Testimonies& testimonies) {
  std::vector<Expectation> kept;
  for (Expectation& expectation : spec.expectations) {
    if (auto* form = std::get_if<Witnessed>(std::get_if<Contents>(&expectation.form))) {
      const Testimony& testimony = testimonies.at(form->witness);
      if (testimony.lack) continue;
      const Buffer& buffer = spec.buffers[expectation.buffer];
      form->answer = testimony.answers.at(key_of(position, buffer.name));
      const std::uint64_t count = form->answer->elements.size() / size_of(form->answer->type);
      if (count != buffer.count) {
        throw SuiteError(fmt::format("{} has {} elements, and {} for {}", buffer.name, buffer.count.value(),
                                     count, testimony.name));
      }
    }
    kept.push_back(std::move(expectation));
  }
  spec.expectations = std::move(kept);
}

class CorroboratedCheck : public Check, public Corroborated {
 public:
  CorroboratedCheck(std::unique_ptr<Check> check, std::vector<std::shared_ptr<Spec>> specs)
      : check_(std::move(check)), specs_(std::move(specs)), witnesses_(witnesses_of(*specs_.front())) {}

  Plan plan() const override { return check_->plan(); }
  Outcome run(const RunContext& /*context*/) const override {
    throw SuiteError("the check has no witness to compare with");
  }

  std::map<std::string, std::vector<std::string>> witnesses() const override { return witnesses_; }

  std::vector<PlannedProgram> references() const override {
    std::vector<PlannedProgram> programs;
    programs.reserve(specs_.size());
    for (const auto& spec : specs_) programs.push_back(whole_program(*spec->reference));
    return programs;
  }

  Answers run_as_witness(const RunContext& context, std::span<const std::string> buffers) const override {
    return run_each(kernel::run_as_witness, context, buffers);
  }
  Answers run_reference(const RunContext& context, std::span<const std::string> buffers) const override {
    return run_each(kernel::run_reference, context, buffers);
  }

  Outcome run_against(const RunContext& context, const Testimonies& testimonies) override {
    std::optional<Outcome> lack;
    std::string sources;
    for (const auto& [witness, testimony] : testimonies) {
      if (!testimony.lack) {
        sources +=
            fmt::format("\ncompared with {}: {}", testimony.name, fmt::join(witnesses_.at(witness), ", "));
      } else if (!lack || testimony.lack->status == Status::error) {
        lack = testimony.lack;
      }
    }
    for (size_t at = 0; at < specs_.size(); ++at) settle(*specs_[at], at, testimonies);
    // What can be judged without a missing witness still is: a kernel that faults there may do so here too.
    // An order of convergence cannot be.
    const bool idle = lack && lack->status == Status::skip && specs_.front()->expectations.empty();
    if (lack && (idle || specs_.size() > 1)) return *lack;
    Outcome outcome = check_->run(context);
    if (outcome.cause == Cause::expectation) outcome.message += sources;
    return outcome.status == Status::pass && lack ? *lack : outcome;
  }

 private:
  Answers run_each(decltype(&kernel::run_reference) run_one, const RunContext& context,
                   std::span<const std::string> buffers) const {
    Answers all;
    for (size_t at = 0; at < specs_.size(); ++at) {
      std::vector<std::shared_ptr<const Compiled>> builds;
      for (size_t build = at; build < context.builds.size(); build += specs_.size())
        builds.push_back(context.builds[build]);
      RunContext its_own = context;
      its_own.builds = builds;
      for (auto& [name, answer] : run_one(*specs_[at], its_own, buffers))
        all[key_of(at, name)] = std::move(answer);
    }
    return all;
  }

  std::unique_ptr<Check> check_;
  std::vector<std::shared_ptr<Spec>> specs_;
  std::map<std::string, std::vector<std::string>> witnesses_;
};

}  // namespace

std::unique_ptr<Check> with_witnesses(std::unique_ptr<Check> check,
                                      std::vector<std::shared_ptr<Spec>> specs) {
  if (specs.empty() || specs.front()->launches.empty() || witnesses_of(*specs.front()).empty()) return check;
  return std::make_unique<CorroboratedCheck>(std::move(check), std::move(specs));
}

}  // namespace gpuvet::kernel
