#include "core/cli/options.hpp"

#include <CLI/CLI.hpp>
#include <charconv>

#include "core/base/text.hpp"
#include "core/cli/commands.hpp"
#include "core/cli/outputs.hpp"

namespace gpuvet {
namespace {

// One value each time, so that a path may follow.
CLI::Option* add_list(CLI::App& app, const std::string& name, std::vector<std::string>& values,
                      const std::string& type, const std::string& help) {
  // Not add_option: CLI11 would split a value in brackets at its commas.
  return app.add_option(
                name, [&values](const CLI::results_t& given) { return values = given, true; }, help)
      ->type_name(type)
      ->take_all();
}

// Decimal only: CLI11's own conversion takes 010 for octal and wraps a negative number.
template <class T>
void add_number(CLI::App& app, const std::string& name, std::optional<T>& value, T least, T most,
                const std::string& help) {
  const auto read = [=, &value](const std::string& text) {
    T number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || *end != '\0' || number < least || number > most) {
      throw CLI::ValidationError(
          name, "expected a whole number from " + std::to_string(least) + " to " + std::to_string(most));
    }
    value = number;
  };
  app.add_option_function<std::string>(name, read, help)->type_name("N");
}

void add_paths(CLI::App& app, Options& options) {
  app.add_option("paths", options.paths,
                 "Suite files or folders, or rtc, limits, interop or simulation (default: those four)")
      ->type_name("PATH");
}

void add_filters(CLI::App& app, Options& options) {
  add_list(app, "-f,--filter", options.filters, "GLOB", "Only the cases whose id matches");
  add_list(app, "-t,--tag", options.tags, "TAG", "Only the cases with this tag");
}

void add_selection(CLI::App& app, Options& options) {
  add_paths(app, options);
  add_filters(app, options);
}

void add_backend(CLI::App& app, Options& options, const std::string& help) {
  add_list(app, "-b,--backend", options.backends, "NAME", help);
}

void add_device(CLI::App& app, Options& options) {
  add_list(app, "-d,--device", options.devices, "DEVICE",
           "Only this device: an index, cuda:0, a UUID or a PCI address");
}

void add_output(CLI::App& app, Options& options, const char* option, const char* type, const char* help) {
  const CLI::Validator named([](const std::string& path) { return path.empty() ? "the path is empty" : ""; },
                             "");
  const auto keep = [&options, option](const std::string& path) { options.outputs[option] = path; };
  app.add_option_function<std::string>(option, keep, help)->type_name(type)->check(named)->group("Outputs");
}

void add_console(CLI::App& app, Options& options, const char* verbose_help) {
  CLI::Option* quiet =
      app.add_flag("-q,--quiet", options.quiet, "Show only what stands in the way of a pass");
  app.add_flag("-v,--verbose", options.verbose, verbose_help)->excludes(quiet);
  app.add_option("--color", options.colour, "Default: on a terminal, unless NO_COLOR is set")
      ->check(CLI::IsMember({"auto", "always", "never"}));
}

void add_outputs(CLI::App& app, Options& options) {
  for (const Output& output : all_outputs())
    add_output(app, options, output.option, output.type, output.help);
  add_console(app, options, "Also show each case's metrics and output");
}

void add_execution(CLI::App& app, Options& options) {
  add_list(app, "--require", options.required, "GLOB", "A skip of these cases makes the run inconclusive");
  add_number(app, "-j,--jobs", options.jobs, 1U, 256U,
             "Compile this many programs at once (default: one for each core)");
  app.add_flag("--no-cache", options.no_cache, "Compile everything afresh, and store nothing");
  add_outputs(app, options);
}

void add_running(CLI::App& app, Options& options) {
  add_backend(app, options, "cuda, hip or host (default: every GPU of every vendor)");
  add_device(app, options);
  add_number<std::uint64_t>(app, "-s,--seed", options.seed, 0, UINT64_MAX,
                            "The seed of random input (default: a new one)");
  app.add_flag("--even-if-busy", options.qualify.even_if_busy,
               "Run hardware checks on a GPU that another process is using");
  add_execution(app, options);
}

void add_level(CLI::App& app, Options& options) {
  QualifyOptions& qualify = options.qualify;
  app.add_option("-l,--level", qualify.level,
                 "quick (10 s, the default), standard (50 s), burn-in, or a file")
      ->type_name("LEVEL");
  app.add_option_function<std::string>(
         "--duration", [&qualify](const std::string& text) { qualify.duration = text; },
         "How long burn-in takes, such as 30m or 2h")
      ->type_name("TIME");
  add_list(app, "-p,--profile", qualify.profiles, "PROFILE",
           "Hold GPUs of its model to this file, or to the shipped h100");
  add_number<size_t>(app, "--expect-gpus", qualify.expected_gpus, 1, 4096,
                     "Fail unless this many GPUs are visible");
}

void add_qualify(CLI::App& app, Options& options) {
  add_level(app, options);
  add_list(app, "--suite", options.paths, "PATH", "Also run these suites");
  add_filters(app, options);
  add_running(app, options);
}

void add_calibrate(CLI::App& app, Options& options) {
  QualifyOptions& qualify = options.qualify;
  app.add_option("files", options.paths, "Files from gpuvet qualify --results")
      ->type_name("FILE")
      ->required();
  app.add_option("-o,--output", qualify.new_profile, "A new file (default: standard output)")
      ->type_name("FILE");
  app.add_option("--model", qualify.model, "The model, where the results have several")->type_name("GLOB");
  add_number(app, "--margin", qualify.margin_percent, 1U, 90U,
             "By what percentage a rate may fall below the worst seen (default: 10)");
}

void add_compare(CLI::App& app, Options& options) {
  app.add_option("results", options.paths, "Two results files: the earlier run, then the later")
      ->type_name("FILE")
      ->expected(2)
      ->required();
  add_number(app, "--tolerance", options.fleet.tolerance_percent, 0U, 100U,
             "The least percentage by which a metric must move (default: 5 to 25)");
  add_console(app, options, "Also show the metrics that held steady");
}

void add_fleet_report(CLI::App& app, Options& options, const char* nodes_help) {
  add_list(app, "-w,--nodes", options.fleet.nodes, "LIST", nodes_help);
  app.add_flag("--strict", options.fleet.strict, "A node that lags or is odd counts as failed");
  add_output(app, options, "--html", "FILE", "Write one self-contained page, with a heat map");
  add_output(app, options, "--bad-nodes", "FILE", "Write the nodes that did not pass as a Slurm host list");
  add_console(app, options, "List every node");
}

void add_fleet_run(CLI::App& app, Options& options) {
  FleetOptions& fleet = options.fleet;
  app.add_option("folder", options.paths, "For the results; the nodes must see it too")
      ->type_name("DIR")
      ->expected(1)
      ->required();
  add_fleet_report(app, options, "The nodes to qualify, such as gpu[01-16]");
  app.add_option("--partition", fleet.partition, "Submit there; with no --nodes, qualify all its nodes")
      ->type_name("NAME");
  app.add_flag("--resume", fleet.resume, "Go on with the nodes in DIR that have not passed or failed");
  add_level(app, options);
  add_backend(app, options, "cuda, hip or host (default: every GPU of every vendor)");
  add_list(app, "--sbatch", fleet.sbatch, "OPTION", "For sbatch, as in --sbatch=--account=ops");
  add_number(app, "--at-once", fleet.at_once, 1U, 1'000'000U, "At most this many jobs at a time");
  app.add_option("--timeout", fleet.timeout, "For a job to end (default: 10m, and more for a burn-in)")
      ->type_name("TIME");
  app.add_option("--wait", fleet.wait, "For a job to start (default: 30m)")->type_name("TIME");
  app.add_option("--program", fleet.program, "gpuvet on the nodes (default: this one)")->type_name("PATH");
}

void add_fleet(CLI::App& app, Options& options) {
  app.require_subcommand(1);
  add_fleet_run(
      *app.add_subcommand("run", "Qualify nodes through Slurm, and report on them")->callback([&options] {
        options.command = fleet_run_command;
      }),
      options);
  CLI::App& report = *app.add_subcommand("report", "Rank nodes by their results, and name the bad ones");
  report.callback([&options] { options.command = fleet_report_command; });
  report.add_option("paths", options.paths, "Results files, logs of containers, or folders of them")
      ->type_name("PATH")
      ->required();
  add_fleet_report(report, options, "Nodes that are missing if they have no results, such as gpu[01-16]");
}

void add_commands(CLI::App& app, Options& options) {
  const auto command = [&](const char* name, int (*function)(const Options&), const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([=, &options] {
      options.command = function;
      options.command_name = name;
    });
  };
  CLI::App& run = command("run", run_command, "Run suites on the GPUs");
  add_selection(run, options);
  add_running(run, options);
  add_number(run, "--skip-status", options.skip_status, 4, 125,
             "For test runners: exit with this, not 3, where the only doubt is that a device had no pass");

  add_qualify(command("qualify", qualify_command,
                      "Judge the hardware: memory, wrong answers, burn, bandwidth, health"),
              options);
  add_calibrate(
      command("calibrate", calibrate_command, "Write a profile from the qualifications of healthy machines"),
      options);

  CLI::App& selftest =
      command("selftest", selftest_command, "Plant faults, and show that the hardware checks catch each");
  add_list(selftest, "-f,--filter", options.filters, "GLOB", "Only the faults whose name matches");
  selftest
      .add_option_function<std::string>(
          "--faults", [&options](const std::string& path) { options.paths = {path}; },
          "Plant those of this list in place of the shipped ones")
      ->type_name("FILE");
  add_running(selftest, options);

  CLI::App& compile =
      command("compile", compile_command, "Compile suites and judge their compile expectations, with no GPU");
  add_selection(compile, options);
  add_list(compile, "--target", options.targets, "TARGET", "sm_90, gfx942, host, ...")->required();
  add_backend(compile, options, "The backend to compile with, where several know a target");
  add_execution(compile, options);

  CLI::App& report = command("report", report_command, "Show results files, or make reports of them");
  report.add_option("results", options.paths, "Files that --results wrote")->type_name("FILE")->required();
  add_outputs(report, options);

  add_compare(command("compare", compare_command, "Show what changed between two runs"), options);
  add_fleet(*app.add_subcommand("fleet", "Qualify and rank the nodes of a cluster"), options);

  add_paths(command("lint", lint_command, "Find the mistakes in suites, executing nothing"), options);

  CLI::App& list = command("list", list_command, "List the cases of suites, executing nothing");
  add_selection(list, options);
  add_backend(list, options, "Only the cases that apply to this backend");
  list.add_flag("-v,--verbose", options.verbose, "Also show each case's place, tags and description");
  list.add_flag("--json", options.json, "The same as one JSON object a line, for programs");

  CLI::App& devices =
      command("devices", devices_command, "List devices with their facts, and what each backend lacks");
  add_backend(devices, options, "Only this backend");
  add_device(devices, options);

  CLI::App& bundle =
      command("bundle", bundle_command,
              "Copy gpuvet and this machine's vendor compilers, for nodes that have only a driver");
  bundle.add_option("folder", options.paths, "A new or empty folder")
      ->type_name("DIR")
      ->expected(1)
      ->required();
  add_backend(bundle, options, "Only this vendor's: cuda or hip (default: all that are installed)");
}

}  // namespace

std::variant<Options, int> parse_command_line(int count, char** words) {
  Options options{.arguments = {words, words + count}};
  CLI::App app("Tells whether a GPU, its driver and its compiler can be trusted.", "gpuvet");
  app.set_version_flag("--version", "gpuvet " GPUVET_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Exit status: 0 pass, 1 fail, 2 bad usage or an invalid suite, 3 inconclusive, 128+N stopped by signal "
      "N.");
  add_commands(app, options);
  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    if (count == 1) {
      std::cerr << app.help();
    } else if (app.get_subcommands().empty()) {
      std::vector<std::string_view> names;
      for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
      std::cerr << "gpuvet: unknown command \"" << printable(words[1]) << '"' << suggestion(words[1], names)
                << "\nSee gpuvet --help.\n";
    } else {
      std::cerr << "gpuvet: " << printable(error.what()) << "\nSee gpuvet "
                << app.get_subcommands().front()->get_name() << " --help.\n";
    }
    return exit_usage;
  }
  return options;
}

}  // namespace gpuvet
