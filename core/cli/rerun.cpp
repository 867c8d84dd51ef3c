#include "core/cli/rerun.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/cli/settings.hpp"
#include "core/report/reader.hpp"
#include "core/suite/selection.hpp"

namespace gpuvet {
namespace {

// Those that decide which cases run, where, and what they are held to. Never an output.
constexpr std::string_view inherited[] = {
    "paths",      "--suite",   "--filter",      "--tag",    "--exclude",        "--exclude-tag",
    "--shard",    "--require", "--backend",     "--device", "--target",         "--level",
    "--duration", "--profile", "--expect-gpus", "--repeat", "--default-timeout"};

// Nothing where it had the default.
std::vector<std::string> earlier_values(const Option& option, const Options& then, const StartEvent& start) {
  if (option.long_name() == "--seed") return {std::to_string(start.seed)};
  if (std::ranges::count(inherited, option.long_name()) == 0) return {};
  if (const auto given = then.given.find(option.long_name()); given != then.given.end()) return given->second;
  const auto setting = std::ranges::find(start.settings, setting_name(option), &SettingInForce::name);
  return setting == start.settings.end() ? std::vector<std::string>() : setting->values;
}

}  // namespace

EarlierRun::EarlierRun(const std::string& path) {
  Tally tally;
  const Reading reading = read_results(path, [&](const RunEvent& event) {
    tally.add(event);
    if (const auto* start = std::get_if<StartEvent>(&event)) start_ = *start;
    if (const auto* problem = std::get_if<ProblemEvent>(&event); problem && problem->doubt != Doubt::none)
      complete_ = false;
    const auto* check = std::get_if<CheckEvent>(&event);
    if (check == nullptr) return;
    finished_[check->id].insert(check->device);
    if (!is_trouble(*check)) return;
    troubled_.insert(check->id);
    troubled_devices_.insert(check->device);
  });
  if (start_.command.empty())
    throw UsageError("--rerun: " +
                     (reading.flaw.empty() ? path + " does not say what was run" : reading.flaw));
  device_count_ = tally.devices().size();
  if (reading.integrity != Integrity::whole || device_count_ == 0) complete_ = false;
  for (const auto& [device, counts] : tally.devices()) {
    if (counts.total() == device.cases && reading.end.doubt != Doubt::busy) continue;
    complete_ = false;
    troubled_devices_.insert(device.device);
  }
}

bool EarlierRun::never_finished(const std::string& id) const {
  const auto devices = finished_.find(id);
  return !complete_ && (devices == finished_.end() || devices->second.size() < device_count_);
}

void inherit_choices(const Command& command, Options& options) {
  if (!options.rerun) return;
  const std::string& path = *options.rerun;
  const StartEvent start = EarlierRun(path).start();
  if (start.command != command.name)
    throw UsageError(fmt::format("{} holds the results of gpuvet {}, not of gpuvet {}", path, start.command,
                                 command.name));
  const std::optional<Options> then = read_arguments(start.arguments);
  if (!then) throw UsageError(path + " records a command that this gpuvet does not understand");
  for (const Option& option : command.options) {
    const std::vector<std::string> values = earlier_values(option, *then, start);
    if (values.empty() || !options.given.try_emplace(option.long_name(), values).second) continue;
    for (const std::string& value : values) option.take(value);
    options.in_force.push_back({setting_name(option), values, path});
  }
}

}  // namespace gpuvet
