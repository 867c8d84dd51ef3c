// gpuvet devices
#include <fmt/format.h>
#include <unistd.h>

#include "core/base/text.hpp"
#include "core/cli/choice.hpp"
#include "core/cli/commands.hpp"
#include "core/device/facts.hpp"
#include "core/report/console.hpp"
#include "core/run/monitor.hpp"

namespace gpuvet {
namespace {

// Text is quoted, as it would be in a suite's `requires`.
std::string describe(const Seat& seat) {
  std::string text = fmt::format("{}  {}\n", seat.label, device_title(seat.facts.values));
  for (const Fact& fact : known_facts()) {
    const auto found = seat.facts.values.find(fact.name);
    if (found == seat.facts.values.end()) continue;
    text += fmt::format("    {0:<31} {2}{1}{2}\n", fact.name, found->second,
                        fact.type == FactType::text ? "'" : "");
  }
  return text;
}

std::string describe(const Backend& backend) {
  const auto path = backend.compiler.find("compiler_path");
  std::string text = fmt::format("{}  {}\n", backend.manifest.name, backend.file);
  text += fmt::format("    compiler: {}\n",
                      backend.no_compiler ? backend.no_compiler->message
                                          : device_title(backend.compiler) +
                                                (path == backend.compiler.end() ? "" : ", " + path->second));
  text += fmt::format(
      "    devices:  {}{}\n",
      backend.no_devices ? "none; " + backend.no_devices->message : std::to_string(backend.devices.size()),
      backend.manifest.only_when_named ? ", used only under --backend " + backend.manifest.name : "");
  return text;
}

}  // namespace

int devices_command(const Options& options) {
  Crew crew;
  Plugins plugins = greet_plugins(crew);
  const std::vector<std::string> named = named_backends(options, plugins);
  keep_backends(plugins, [&](const Backend& backend) {
    return named.empty() || std::ranges::count(named, backend.manifest.name) != 0;
  });
  Monitor monitor(crew, plugins.backends);
  survey(crew, plugins.backends, Survey::everything);
  std::vector<std::string> unmatched;
  std::vector<Seat> seats = choose_devices(options, plugins, unmatched);
  monitor.attend(seats);
  if (crew.interruption() != 0) return exit_signal_base + crew.interruption();

  std::vector<std::string> sections;
  std::ranges::transform(seats, std::back_inserter(sections),
                         [](const Seat& seat) { return describe(seat); });
  const bool any_device = !sections.empty();
  for (const Backend& backend : plugins.backends) sections.push_back(describe(backend));
  for (const std::string& reason : missing_backends(named.empty() ? backend_names() : named, plugins))
    sections.push_back(reason + "\n");
  for (const std::string& problem : plugins.problems) sections.push_back(problem + "\n");
  write_all(STDOUT_FILENO, printable(fmt::format("{}", fmt::join(sections, "\n"))), "the list");
  if (!unmatched.empty()) throw std::runtime_error(unmatched.front());
  return any_device ? exit_pass : exit_inconclusive;
}

}  // namespace gpuvet
