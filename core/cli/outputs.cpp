#include "core/cli/outputs.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>

#include "core/base/lines.hpp"
#include "core/base/replace.hpp"
#include "core/cli/reach.hpp"
#include "core/report/csv.hpp"
#include "core/report/html.hpp"
#include "core/report/junit.hpp"
#include "core/report/markdown.hpp"
#include "core/report/ocp.hpp"
#include "core/report/pictures.hpp"
#include "core/report/prometheus.hpp"
#include "core/report/results.hpp"
#include "core/suite/selection.hpp"

namespace gpuvet {
namespace {

namespace fs = std::filesystem;

// For an output that takes each event as it comes.
template <auto Open>
std::unique_ptr<Reporter> unrecorded(const std::string& path, const Recorder&) {
  return Open(path);
}

// The results file is last, so that its verdict knows whether the others could be written.
constexpr Output outputs[] = {
    {"--pictures", "DIR", "Save the pictures of cases as PNG files", unrecorded<open_pictures>},
    {"--html", "FILE", "Write one self-contained page, which prints as a certificate", open_html},
    {"--markdown", "FILE", "Write a summary as Markdown", open_markdown},
    {"--csv", "FILE", "Write every case and metric as CSV", open_csv},
    {"--junit", "FILE", "Write the results as JUnit XML", open_junit},
    {"--ocp", "FILE", "Write the Open Compute test and validation output, version 2", open_ocp},
    {"--prometheus", "FILE", "Write a text file for Prometheus's node exporter", open_prometheus},
    {"--results", "FILE", "Write the results as JSON Lines", unrecorded<open_results>}};

// Whether or not it exists yet.
bool same_file(const std::string& left, const std::string& right) {
  std::error_code absent;
  const auto resolved = [&](const std::string& path) {
    const fs::path full = fs::weakly_canonical(fs::absolute(path), absent);
    return absent ? fs::path(path) : full / "";
  };
  return fs::equivalent(left, right, absent) || resolved(left) == resolved(right) ||
         (is_standard_output(left) && is_standard_output(right));
}

bool holds_results(const std::string& path) {
  bool found = false;
  if (is_stream(path)) return false;
  for_each_line(path, [&](std::string_view line, size_t, bool) {
    found = line.starts_with(R"({"event":"start")");
    return false;
  });
  return found;
}

}  // namespace

std::span<const Output> all_outputs() { return outputs; }

void check_output_paths(const Options& options, const std::vector<std::string>& inputs) {
  for (const auto& [option, path] : options.outputs) {
    if (path == "/dev/null") continue;
    // `--results *.toml` must not cost the user a suite.
    if (boost::iequals(fs::path(path).extension().native(), ".toml")) {
      throw UsageError(
          fmt::format("{} is the name of a suite file, and results are not written over one", path));
    }
    for (const std::string& input : inputs) {
      if (std::error_code absent; fs::equivalent(path, input, absent))
        throw UsageError(fmt::format("{} is an input, and {} is not written over one", path, option));
    }
    // Nor must `report --html *.jsonl` cost the first of them.
    if ((option != "--results" || options.command_name == "report") && holds_results(path))
      throw UsageError(
          fmt::format("{} holds the results of a run, and {} is not written over those", path, option));
    for (const auto& [other, other_path] : options.outputs) {
      if (other < option && same_file(path, other_path))
        throw UsageError(fmt::format("{} and {} name the same file", option, other));
    }
  }
}

void spare_what_suites_read(const Options& options, const std::vector<std::string>& suites) {
  // A reach can hold too many files, and must not stop a run from replacing its own last report.
  constexpr std::string_view of_reports[] = {".html", ".md", ".csv", ".xml", ".json", ".jsonl", ".prom"};
  const auto is_at_risk = [&](const auto& output) {
    std::error_code absent;
    const fs::path path = output.second;
    return fs::is_regular_file(path, absent) && !is_stream(path) && !holds_results(path) &&
           std::ranges::count(of_reports, path.extension().native()) == 0;
  };
  Options at_risk;
  std::ranges::copy_if(options.outputs, std::inserter(at_risk.outputs, at_risk.outputs.end()), is_at_risk);
  if (at_risk.outputs.empty()) return;
  const std::set<std::string> files = reach_of(suites).files;
  check_output_paths(at_risk, {files.begin(), files.end()});
}

bool has_standard_output(const Options& options) {
  return std::ranges::any_of(options.outputs, [](const auto& output) {
    return output.second == "/dev/stdout" || is_standard_output(output.second);
  });
}

int console_for(const Options& options) {
  return has_standard_output(options) ? STDERR_FILENO : STDOUT_FILENO;
}

ConsoleStyle style_for(const Options& options, int console) {
  ConsoleStyle style = console_style_for(console);
  if (options.colour != "auto") style.colour = options.colour == "always";
  style.quiet = options.quiet;
  style.verbose = options.verbose;
  return style;
}

std::unique_ptr<Reporter> open_console_for(const Options& options) {
  const int console = console_for(options);
  return open_console(console, style_for(options, console));
}

void attach_outputs(Report& report, const Options& options) {
  const Recorder recorder;
  for (const Output& output : outputs) {
    if (const auto path = options.outputs.find(output.option); path != options.outputs.end())
      report.attach([&] { return output.open(path->second, recorder); });
  }
  // Last, so that a case which has been shown is on record.
  report.attach([&] { return open_console_for(options); });
}

}  // namespace gpuvet
