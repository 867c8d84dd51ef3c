// gpuvet qualify
#include "core/base/text.hpp"
#include "core/cli/commands.hpp"
#include "core/cli/narrowing.hpp"
#include "core/cli/reach.hpp"
#include "core/cli/seating.hpp"
#include "core/cli/settings.hpp"
#include "core/suite/selection.hpp"

namespace gpuvet {
namespace {

// Those that decide which cases there are, and what they are held to.
std::string qualification_words(const Options& options) {
  const QualifyOptions& asked = options.qualify;
  std::string words = "qualify --level " + shell_quote(asked.level);
  if (asked.duration) words += " --duration " + shell_quote(*asked.duration);
  if (asked.expected_gpus) words += " --expect-gpus " + std::to_string(*asked.expected_gpus);
  for (const std::string& profile : asked.profiles) words += " --profile " + shell_quote(profile);
  for (const std::string& suite : options.paths) words += " --suite " + shell_quote(suite);
  return words;
}

// A suite is code. Root has chosen what its command line names, but may never have seen what a setting does.
void vet_what_settings_name(const Options& options, const Level& level) {
  const auto is_in_force = [&](const char* name) {
    return std::ranges::count(options.in_force, name, &SettingInForce::name) != 0;
  };
  std::vector<std::string> suites = is_in_force("suite") ? options.paths : std::vector<std::string>();
  for (const Part& part : level.parts) {
    if (is_in_force("level")) suites.insert(suites.end(), part.suites.begin(), part.suites.end());
  }
  for (const std::string& file : reach_of(suites).files) insist_on_trust(file);
}

// Only these cases look at the expected GPUs, so no level or filter may leave them out.
void add_inventory(Catalogue& catalogue) {
  const Part inventory{.suites = {shipped_suites("hardware") + "/inventory.toml"},
                       .filters = {"count", "model"}};
  for (Case& test : load_catalogue(Options{}, {inventory}).cases) {
    if (std::ranges::count(catalogue.cases, test.id, &Case::id) == 0)
      catalogue.cases.push_back(std::move(test));
  }
}

}  // namespace

int qualify_command(const Options& options) {
  Level level = load_level(options.qualify.level, options.qualify.duration);
  vet_what_settings_name(options, level);
  // Last, so that a case which the level has too keeps the level's params.
  if (!options.paths.empty()) level.parts.push_back({.suites = options.paths});
  Catalogue catalogue = narrowed(load_catalogue(options, level.parts), options);
  const bool whole = !is_narrowed(options);
  catalogue.level = level.name + std::string(whole ? "" : partial_level);
  catalogue.qualification = qualification_words(options);
  catalogue.files.push_back(level.file);

  std::vector<Profile> profiles;
  for (const std::string& name : options.qualify.profiles) {
    profiles.push_back(load_profile(name, level, catalogue.all_ids));
    catalogue.files.push_back(profiles.back().path);
  }
  if (options.qualify.expected_gpus || !profiles.empty()) add_inventory(catalogue);
  return run_on_devices(options, catalogue, profiles);
}

}  // namespace gpuvet
