#include "core/checks/inventory/inventory.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>

#include "core/checks/inventory/pci.hpp"
#include "core/checks/keys.hpp"
#include "core/checks/observation.hpp"
#include "core/device/facts.hpp"

namespace gpuvet::inventory {
namespace {

Outcome judge_findings(const std::vector<std::string>& findings, std::string advice) {
  if (findings.empty()) return passed();
  Outcome outcome = failed(Cause::expectation, fmt::format("{}", fmt::join(findings, "\n")));
  outcome.advice = std::move(advice);
  return outcome;
}

Outcome judge_count(const Observed& observed) {
  const std::optional<Headcount>& count = observed.standard.headcount;
  if (!count)
    return skipped("no number of GPUs is expected; qualify takes one from --expect-gpus or a profile");
  std::vector<std::string> findings;
  if (count->found != count->expected) {
    findings.push_back(fmt::format("visible {}: {}, and {} expects {}", count->noun, count->found,
                                   count->source, count->expected));
  }
  return judge_findings(
      findings,
      "Compare lspci with the vendor's list of GPUs, and look in the kernel's log for one that "
      "fell off the bus. CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES and containers also hide GPUs.");
}

Outcome judge_model(const Observed& observed) {
  if (!observed.standard.differences)
    return skipped("no model is expected; qualify takes one from a profile");
  return judge_findings(
      *observed.standard.differences,
      "Check that this is the card that was ordered and that it is set up as the others are, or "
      "give a profile for it.");
}

// Only of the device's own vendor: a server's console may be an old chip of the other's, rightly without a
// driver.
Outcome judge_drivers(const Observed& observed) {
  std::vector<std::string> findings(observed.lost_devices.begin(), observed.lost_devices.end());
  const std::vector<PciGpu> gpus = gpus_on_the_bus();
  const std::string address = fact_of(observed.facts, "pci_address");
  const auto own =
      std::ranges::find_if(gpus, [&](const PciGpu& gpu) { return boost::iequals(gpu.address, address); });
  if (own == gpus.end() && findings.empty())
    return skipped("the device is not on a PCI bus that can be seen from here");
  for (const PciGpu& gpu : gpus) {
    if (own != gpus.end() && gpu.vendor == own->vendor && !gpu.has_driver) findings.push_back(unbound(gpu));
  }
  return judge_findings(
      findings,
      "The kernel's log says why the driver gave it up. Power-cycle the machine, and reseat or "
      "replace the card if it stays away.");
}

constexpr Key described[] = {
    {"item", takes::choice("count model drivers"),
     "[What is compared](health.md#inventory) with what the machine should have. Required"}};
constexpr Section inventory_keys{"inventory", "An inventory check", described, any_check};

std::unique_ptr<Check> parse(Keys setup, Keys) {
  constexpr Outcome (*judges[])(const Observed&) = {judge_count, judge_model, judge_drivers};
  const std::optional<size_t> chosen = required_choice(setup, inventory_keys, "item");
  return std::make_unique<Observation>(judges[chosen.value_or(0)]);
}

}  // namespace

Kind kind() {
  return {.name = "inventory", .keys = &inventory_keys, .parse = parse, .subject = Subject::inventory};
}

}  // namespace gpuvet::inventory
