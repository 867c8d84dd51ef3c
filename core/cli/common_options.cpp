#include "core/cli/common_options.hpp"

#include "core/cli/outputs.hpp"
#include "core/suite/selection.hpp"

namespace gpuvet {

Option suite_paths(Options& options) {
  return list_option("paths", "PATH", options.paths,
                     "Suite files or folders, or rtc, limits, interop or simulation (default: those four)")
      .offering({"rtc", "limits", "interop", "simulation", "hardware"});
}

Option backend_option(Options& options, const char* help) {
  return list_option("-b,--backend", "NAME", options.backends, help).offering({"cuda", "hip", "host"});
}

Option device_option(Options& options) {
  return list_option("-d,--device", "DEVICE", options.devices,
                     "Only this device: an index, cuda:0, a UUID or a PCI address");
}

Option output_option(Options& options, const char* name, const char* type, const char* help) {
  const auto keep = [&options, name](const std::string& path) {
    if (path.empty()) throw UsageError("the path is empty");
    options.outputs[name] = path;
  };
  return Option{name, type, help, keep}.under("Outputs");
}

OptionList filter_options(Options& options) {
  return {list_option("-f,--filter", "GLOB", options.filters, "Only the cases whose id matches"),
          list_option("-t,--tag", "TAG", options.tags, "Only the cases with this tag")};
}

OptionList console_options(Options& options, const char* verbose_help) {
  return {flag_option("-q,--quiet", options.quiet, "Show only what stands in the way of a pass"),
          flag_option("-v,--verbose", options.verbose, verbose_help).excluding({"--quiet"}),
          text_option("--color", "WHEN", options.colour,
                      "always, never, or auto: on a terminal, unless NO_COLOR is set")
              .among({"auto", "always", "never"})
              .setting()};
}

OptionList report_options(Options& options) {
  OptionList list;
  for (const Output& output : all_outputs())
    list.push_back(output_option(options, output.option, output.type, output.help));
  return list + console_options(options, "Also show each case's metrics and output");
}

OptionList compiling_options(Options& options) {
  return OptionList{
             list_option("--require", "GLOB", options.required,
                         "A skip of these cases makes the run inconclusive"),
             number_option("-j,--jobs", options.jobs, 1, 256,
                           "Compile this many programs at once (default: one for each core)")
                 .setting(),
             flag_option("--no-cache", options.no_cache, "Compile everything afresh, and store nothing")} +
         report_options(options);
}

OptionList running_options(Options& options) {
  return OptionList{
             backend_option(options, "cuda, hip or host (default: every GPU of every vendor)").setting(),
             device_option(options),
             number_option("-s,--seed", options.seed, 0, UINT64_MAX,
                           "The seed of random input (default: a new one)"),
             flag_option("--even-if-busy", options.qualify.even_if_busy,
                         "Run hardware checks on a GPU that another process is using")} +
         compiling_options(options);
}

OptionList level_options(Options& options) {
  QualifyOptions& qualify = options.qualify;
  return {
      text_option("-l,--level", "LEVEL", qualify.level,
                  "quick (10 s, the default), standard (50 s), burn-in, or a file")
          .offering({"quick", "standard", "burn-in"})
          .setting(),
      text_option("--duration", "TIME", qualify.duration, "How long burn-in takes, such as 30m or 2h"),
      list_option("-p,--profile", "PROFILE", qualify.profiles,
                  "Hold GPUs of its model to this file, or to the shipped h100")
          .setting(),
      number_option("--expect-gpus", qualify.expected_gpus, 1, 4096, "Fail unless this many GPUs are visible")
          .setting()};
}

}  // namespace gpuvet
