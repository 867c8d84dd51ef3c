// gpuvet schema
#include "core/authoring/schema.hpp"

#include <unistd.h>

#include "core/base/files.hpp"
#include "core/cli/authoring.hpp"
#include "core/qualify/keys.hpp"
#include "core/report/report.hpp"
#include "core/run/backends.hpp"
#include "core/suite/selection.hpp"
#include "core/suite/suite.hpp"

namespace gpuvet {
namespace {

int schema_command(const Options& options) {
  if (options.paths.size() > 1) throw UsageError("give one of suite, level and profile");
  const Section* document = &suite_keys;
  for (const Section* other : {&level_keys, &profile_keys}) {
    if (!options.paths.empty() && other->name == options.paths.front()) document = other;
  }
  const std::vector<std::string> backends = backend_names();
  write_all(STDOUT_FILENO,
            options.given.contains("--markdown")
                ? reference_page()
                : json_schema(*document, Names(backends.begin(), backends.end())),
            "cannot write to standard output");
  return exit_pass;
}

}  // namespace

Command describe_schema(Options& options) {
  return {"schema",
          schema_command,
          "Print the JSON Schema of suites, levels or profiles, for editors",
          {list_option("document", "KIND", options.paths, "suite (the default), level or profile")
               .among({"suite", "level", "profile"}),
           {"--markdown", "", "Print the reference page of all keys instead", [](const std::string&) {}}},
          {{"That of suites", ""}, {"That of profiles", "profile"}}};
}

}  // namespace gpuvet
