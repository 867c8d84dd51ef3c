#include "core/run/hearing.hpp"

#include <fmt/core.h>

#include "core/checks/resolved_case.hpp"

namespace gpuvet {
namespace {

constexpr size_t most_kept_bytes = 256 << 20;

size_t bytes_of(const Testimonies& testimonies) {
  size_t bytes = 0;
  for (const auto& testimony : testimonies) {
    for (const auto& answer : testimony.second.answers) bytes += answer.second->elements.size();
  }
  return bytes;
}

// A witness runs the check as it is written, never its control. The supervisor has looked for mistakes.
std::unique_ptr<Check> parse_check(const Case& test, const Facts& facts) {
  Mistakes mistakes;
  return ResolvedCase(test, facts.values.at("backend"), facts, mistakes).parse(false).check;
}

}  // namespace

Outcome Hearing::run(const RunCase& request, const Facts& facts, Check& check, const RunContext& context) {
  if (request.witnesses.empty()) return check.run(context);
  const std::string key = fmt::format("{} {}", context.seed, request.test.id);
  Testimonies testimonies;
  if (auto earlier = kept_.extract(key); earlier && request.control) {
    testimonies = std::move(earlier.mapped());
  } else {
    const std::unique_ptr<Check> own = parse_check(request.test, facts);
    for (const Summons& summons : request.witnesses) {
      const Testimony& testimony = testimonies[summons.witness] =
          hear(summons, request, dynamic_cast<const Corroborated&>(*own), context);
      // On the host backend, a fault in the reference is one of the check's own device too.
      if (summons.witness == reference_witness && testimony.lack && testimony.lack->status == Status::error)
        return *testimony.lack;
    }
    context.bench.forget_output();
  }
  Outcome outcome = dynamic_cast<Corroborated&>(check).run_against(context, testimonies);
  if (!request.control && outcome.status == Status::pass) keep(key, testimonies);
  return outcome;
}

Testimony Hearing::hear(const Summons& summons, const RunCase& request, const Corroborated& own,
                        const RunContext& context) {
  if (summons.plugin_file.empty()) return {.lack = summons.lack};
  const bool is_reference = summons.witness == reference_witness;
  const DeviceName& device = summons.place.device;
  Testimony testimony{is_reference ? "the reference" : device.label};
  const auto went_wrong = [&](const std::exception& error) {
    std::string_view account = error.what();
    if (is_reference) account = account.substr(0, account.rfind(" in block ("));  // it has no blocks
    if (account.ends_with(',')) account.remove_suffix(1);
    return fmt::format("{} went wrong, so there is nothing to compare with: {}", testimony.name, account);
  };
  try {
    std::shared_ptr<Workbench> bench;
    if (summons.witness == peer_witness) {
      const auto peer =
          std::ranges::find(context.peers, device.label, [](const auto& named) { return named.first; });
      bench = std::make_shared<Workbench>(context.bench.plugin(), peer->second, [] {});
    } else {
      bench = cpus_[summons.plugin_file];
      if (!bench) bench = std::make_shared<Workbench>(load_plugin(summons.plugin_file), device.index, [] {});
      if ((bench->plugin().flags & GPUVET_ONLY_WHEN_NAMED) != 0) {
        cpus_[summons.plugin_file] = bench;
      } else {
        context.bench.retire();  // only the end of the process frees a GPU for certain
      }
    }
    const RunContext there{*bench, summons.builds, context.seed, false, {}};
    const std::vector<std::string> buffers = own.witnesses().at(summons.witness);
    testimony.answers =
        is_reference ? own.run_reference(there, buffers)
                     : dynamic_cast<const Corroborated&>(*parse_check(request.test, summons.place.facts))
                           .run_as_witness(there, buffers);
    bench->tidy();
  } catch (const Unsupported& lack) {
    testimony.lack = skipped(fmt::format("it is compared with {}: {}", testimony.name, lack.what()));
  } catch (const PluginError& error) {
    context.bench.retire();
    testimony.lack = erred(is_reference ? Cause::suite : Cause::device, went_wrong(error));
  } catch (const std::runtime_error& error) {
    testimony.lack = erred(Cause::suite, went_wrong(error));
  }
  return testimony;
}

void Hearing::keep(const std::string& key, const Testimonies& testimonies) {
  // A worker is sent only a few dozen cases ahead, so what is older has no control.
  constexpr size_t most_kept = 128;
  size_t bytes = bytes_of(testimonies);
  for (const auto& earlier : kept_) bytes += bytes_of(earlier.second);
  if (bytes > most_kept_bytes || kept_.size() >= most_kept) kept_.clear();
  if (bytes_of(testimonies) <= most_kept_bytes) kept_[key] = testimonies;
}

}  // namespace gpuvet
