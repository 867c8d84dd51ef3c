// The table of outputs, each of which is an option of every command that reports a run.
#pragma once

#include <span>

#include "core/cli/options.hpp"
#include "core/report/console.hpp"
#include "core/report/record.hpp"
#include "core/report/report.hpp"

namespace gpuvet {

struct Output {
  const char* option;  // and its key in Options::outputs
  const char* type;
  const char* help;
  std::unique_ptr<Reporter> (*open)(const std::string& path, const Recorder& recorder);
};

// In the order in which they get each event.
std::span<const Output> all_outputs();

// Throws UsageError if one of Options::outputs would be written over a suite, one of `inputs`, or another.
void check_output_paths(const Options& options, const std::vector<std::string>& inputs);

// The same for the sources, headers, data and golden files of `suites`.
void spare_what_suites_read(const Options& options, const std::vector<std::string>& suites);

// Whether one of Options::outputs goes there. If so, people get standard error.
bool has_standard_output(const Options& options);

// The descriptor that people get, and how to write on it.
int console_for(const Options& options);
ConsoleStyle style_for(const Options& options, int console);

std::unique_ptr<Reporter> open_console_for(const Options& options);

// Those that the options ask for, and then the console.
void attach_outputs(Report& report, const Options& options);

}  // namespace gpuvet
