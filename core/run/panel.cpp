#include "core/run/panel.hpp"

#include <fmt/core.h>

#include "core/checks/witness.hpp"

namespace gpuvet {
namespace {

constexpr std::string_view no_peer = "needs a second device to compare with";

// What is not installed makes a skip, and what is broken an error.
std::optional<Outcome> lack_of(const Backend& backend, const std::string& name) {
  const std::optional<Unable>& unable = backend.no_devices ? backend.no_devices : backend.no_compiler;
  if (!unable) return std::nullopt;
  std::string message = fmt::format("needs the {} backend to compare with: {}", name, unable->message);
  if (unable->status == GPUVET_NOT_INSTALLED || unable->status == GPUVET_NO_DEVICE)
    return skipped(std::move(message));
  return erred(backend.no_devices ? Cause::device : Cause::compiler, std::move(message));
}

}  // namespace

Panel::Panel(const Case& test, const Seat& seat, const Variant& own, CompilePool& pool,
             const Submit& submit) {
  const auto* check = dynamic_cast<const Corroborated*>(own.check.get());
  if (check == nullptr) return;
  const Backend& own_backend = *seat.backend;
  for (const auto& named : check->witnesses()) {
    const std::string& name = named.first;
    const bool is_reference = name == reference_witness;
    if (!is_reference && !seat.facts.has_device) continue;
    Witness& witness = witnesses_.emplace_back(Witness{name});
    if (name == peer_witness) {
      // Each device is compared with the next, which joins them all at the cost of one more run each.
      const auto count = static_cast<std::uint32_t>(own_backend.devices.size());
      for (std::uint32_t distance = 1; distance < count; ++distance)
        add_candidate(witness, test, device_seat(own_backend, (seat.index + distance) % count), submit);
      needs_node_ = needs_node_ || !witness.candidates.empty();
      continue;
    }
    if (name == own_backend.manifest.name) {
      witness.lack = skipped(fmt::format("it is compared with the {} backend, which is this one", name));
      continue;
    }
    const std::string backend_name = is_reference ? "host" : name;
    const bool is_own = backend_name == own_backend.manifest.name && seat.facts.has_device;
    const Backend& backend = is_own ? own_backend : pool.other_backend(backend_name);
    witness.lack = lack_of(backend, backend_name);
    if (witness.lack) continue;
    const Seat other = device_seat(backend, 0);
    needs_node_ = needs_node_ || !backend.manifest.only_when_named;
    if (is_reference) {
      Candidate& candidate = witness.candidates.emplace_back(Candidate{other});
      for (const PlannedProgram& planned : own.check->plan().programs)
        candidate.builds.push_back(submit(seat, planned, own.deadlines.compile));
      for (const PlannedProgram& planned : check->references())
        candidate.builds.push_back(submit(other, planned, own.deadlines.compile));
    } else {
      add_candidate(witness, test, other, submit);
    }
  }
}

void Panel::add_candidate(Witness& witness, const Case& test, const Seat& seat, const Submit& submit) {
  Mistakes mistakes;
  const ResolvedCase resolved(test, seat.backend->manifest.dialect, seat.facts, mistakes);
  std::optional<std::string> reason = resolved.settings().skip;
  const Variant variant = reason ? Variant{} : resolved.parse(false);
  if (!mistakes.empty())
    throw SuiteError(
        fmt::format("for {}: {}", seat.label, mistakes.lines(test.suite->path, test.suite->files).front()));
  Candidate candidate{seat};
  for (const PlannedProgram& planned : reason ? Plan{}.programs : variant.check->plan().programs) {
    if (!reason) reason = missing_header(planned.program, seat.backend->compiler);
    if (!reason) candidate.builds.push_back(submit(seat, planned, variant.deadlines.compile));
  }
  if (reason) {
    witness.lack =
        skipped(fmt::format("it is compared with {}, where it is a skip: {}", seat.label, *reason));
  } else {
    witness.candidates.push_back(std::move(candidate));
  }
}

bool Panel::built() const {
  return std::ranges::all_of(witnesses_, [](const Witness& witness) {
    return std::ranges::all_of(witness.candidates, [](const Candidate& candidate) {
      return std::ranges::all_of(candidate.builds, &Build::done);
    });
  });
}

std::optional<Outcome> Panel::trouble() const {
  for (const Witness& witness : witnesses_) {
    for (const Candidate& candidate : witness.candidates) {
      const std::string subject =
          witness.name == reference_witness ? "the reference" : "for " + candidate.seat.label;
      for (const auto& build : candidate.builds) {
        const auto* built = build->call->answer<Built>();
        if (built == nullptr)
          return erred(Cause::compiler, subject + ": " + build->call->trouble("the compiler"));
        Outcome outcome = judge_build({}, {}, *built->compiled);
        if (outcome.status == Status::pass) continue;
        if (outcome.status == Status::fail)  // it is not this device's failure
          outcome = erred(outcome.cause == Cause::compile ? Cause::suite : Cause::compiler, outcome.message);
        outcome.message.insert(0, subject + ": ");
        return outcome;
      }
    }
  }
  return std::nullopt;
}

std::vector<Summons> Panel::summon(std::span<const DeviceName> peers) const {
  std::vector<Summons> all;
  for (const Witness& witness : witnesses_) {
    Summons& summons = all.emplace_back(Summons{witness.name});
    const auto chosen = std::ranges::find_if(witness.candidates, [&](const Candidate& candidate) {
      return witness.name != peer_witness ||
             std::ranges::count(peers, candidate.seat.label, &DeviceName::label) != 0;
    });
    if (chosen == witness.candidates.end()) {
      summons.lack = witness.lack.value_or(skipped(std::string(no_peer)));
      continue;
    }
    summons.plugin_file = chosen->seat.backend->file;
    summons.place = {name_of(chosen->seat), chosen->seat.facts};
    for (const auto& build : chosen->builds) summons.builds.push_back(build->call->answer<Built>()->compiled);
  }
  return all;
}

}  // namespace gpuvet
