#include "core/run/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/checks/portable/portable.hpp"
#include "core/prelude/prelude.hpp"
#include "core/run/merging.hpp"
#include "core/run/wire.hpp"

namespace gpuvet {
namespace {

// Nothing where the program's output cannot be told from its inputs.
std::optional<Digest> cache_key(const BuildProgram& request, const std::vector<Reach>& reaches) {
  if (!request.cache || !std::ranges::all_of(reaches, &Reach::certain)) return std::nullopt;
  return digest(wire::encode(std::pair{fingerprint(request), reaches}));
}

Built built_from(NamedValues artefacts, bool cached) {
  return {std::make_shared<const Compiled>(Compiled{.artefacts = std::move(artefacts)}), cached};
}

// Tells a kernel's name that is wrong from a program that is: the first must not pass for an expected
// failure.
Compiled compile_unit(const GpuvetPlugin& plugin, const std::string& target, const Source& unit) {
  Compiled built = compile(plugin, target, unit);
  if (built.status != GPUVET_BAD_SOURCE) return built;
  if (std::string reason = explain_rejection(unit, built.artefacts["log"]); !reason.empty())
    built.artefacts["explanation"] = std::move(reason);
  if (unit.kernels.empty() && unit.variables.empty()) return built;
  Source unnamed = unit;
  std::vector<std::string> names = std::exchange(unnamed.kernels, {});
  std::ranges::move(std::exchange(unnamed.variables, {}), std::back_inserter(names));
  std::erase_if(names, [](const std::string& name) { return name.starts_with("__gpuvet_"); });
  const size_t questions = unnamed.text.find(layout_heading);
  const bool has_questions = questions != std::string::npos;
  if (has_questions) unnamed.text.resize(questions);
  Compiled alone = compile(plugin, target, unnamed);
  std::string& log = built.artefacts["log"];
  if (alone.status == GPUVET_OK) {
    built.status = GPUVET_NOT_FOUND;
    built.error =
        has_questions
            ? "the source compiles, but does not fit the kernels, members or symbols that the check names"
            : fmt::format(
                  "the source compiles, but has no such kernel or variable, or cannot instantiate it: {}",
                  fmt::join(names, " or "));
    // One slip in a question sets off dozens of errors.
    const size_t first_error = std::min(log.find(": error"), log.size());
    if (has_questions) log.resize(std::min(log.find('\n', first_error), log.size()));
  } else if (has_questions) {
    log = std::move(alone.artefacts["log"]);
  }
  return built;
}

// NVRTC's own message points at a character that nobody can see.
void name_byte_order_marks(const std::vector<Reach>& reaches, std::string& log) {
  for (const Reach& reach : reaches) {
    for (const std::filesystem::path file : reach.marked) {
      if (log.find(file.filename().string() + "(1)") == std::string::npos) continue;
      log += fmt::format("note: {} starts with a byte-order mark; save it as UTF-8 without one\n",
                         file.string());
    }
  }
}

}  // namespace

std::vector<Reach> Builder::scan(const BuildProgram& request) {
  const std::vector<std::string> vendor_folders = vendor_header_folders(request.compiler);
  std::vector<Reach> reaches;
  reaches.reserve(request.program.units.size());
  for (const Source& unit : request.program.units) reaches.push_back(scanner_.scan(unit, vendor_folders));
  return reaches;
}

void Builder::start_compiler(const Program& program) {
  if (std::exchange(compiler_started_, true)) return;
  // A relative CUDA_PATH or the like starts where the user ran gpuvet.
  std::filesystem::current_path(start_folder_);
  describe_compiler(plugin_);
  std::filesystem::current_path(program.folder);
}

std::vector<Built> Builder::build(const BuildTogether& request) {
  std::vector<Built> builds(request.programs.size());
  std::vector<const Source*> units;
  std::vector<std::pair<Built*, Digest>> misses;
  for (size_t index = 0; index < builds.size(); ++index) {
    const BuildProgram& one = request.programs[index];
    const std::optional<Digest> key = cache_key(one, scan(one));
    if (std::optional<NamedValues> artefacts = key ? cache_.find(*key) : std::nullopt) {
      builds[index] = built_from(std::move(*artefacts), true);
    } else if (key) {
      units.push_back(&one.program.units.front());
      misses.emplace_back(&builds[index], *key);
    }
  }
  if (units.size() < 2) return builds;

  const Program& first = request.programs.front().program;
  start_compiler(first);
  const Compiled merged = compile(plugin_, first.target, merge(units));
  for (size_t index = 0; index < units.size(); ++index) {
    std::optional<NamedValues> artefacts = share_of(merged, *units[index], index);
    if (!artefacts) continue;
    cache_.store(misses[index].second, *artefacts);
    *misses[index].first = built_from(std::move(*artefacts), false);
  }
  return builds;
}

Built Builder::build(const BuildProgram& request) {
  std::filesystem::current_path(request.program.folder);
  const std::vector<Reach> reaches = scan(request);
  BuildProgram whole = request;
  for (size_t index = 0; index < reaches.size(); ++index) {
    Source& unit = whole.program.units[index];
    if (reaches[index].portable_header) unit.headers.try_emplace("gpuvet.h", portable_header());
    if (!request.cache) unit.flags |= GPUVET_NO_VENDOR_CACHE;
    if (reaches.size() > 1) unit.flags |= GPUVET_RELOCATABLE;
  }
  const std::optional<Digest> key = cache_key(whole, reaches);
  if (std::optional<NamedValues> artefacts = key ? cache_.find(*key) : std::nullopt) {
    return built_from(std::move(*artefacts), true);
  }

  start_compiler(request.program);
  auto compiled = std::make_shared<Compiled>(compile_program(whole.program));
  if (compiled->status == GPUVET_BAD_SOURCE) name_byte_order_marks(reaches, compiled->artefacts["log"]);
  // A header that was saved meanwhile may or may not be in the image.
  if (key && compiled->status == GPUVET_OK && key == cache_key(whole, scan(request)))
    cache_.store(*key, compiled->artefacts);
  return {std::move(compiled), false};
}

Compiled Builder::compile_program(const Program& program) const {
  std::optional<std::string> earlier_image;
  for (const std::vector<std::string>& options : program.earlier_builds) {
    Source earlier = program.units.front();
    earlier.options = options;
    Compiled built = compile(plugin_, program.target, earlier);
    if (built.status != GPUVET_OK) {
      // That is never what a check expects, whatever it expects of the build proper.
      if (built.status != GPUVET_CRASHED) built.status = GPUVET_OTHER_ERROR;
      built.error = "an earlier build failed: " + built.error;
      return built;
    }
    if (!earlier_image) earlier_image = built.artefacts["image"];
  }

  Compiled result;
  std::string log;
  std::vector<std::string> images;
  const auto add = [&](Compiled step) {
    log += step.artefacts["log"];
    images.push_back(step.artefacts["image"]);
    result.status = step.status;
    result.error = std::move(step.error);
    result.artefacts.merge(step.artefacts);  // the first unit's names and code are the program's
  };
  for (const Source& unit : program.units) {
    if (result.status == GPUVET_OK) add(compile_unit(plugin_, program.target, unit));
  }
  if (result.status == GPUVET_OK && images.size() > 1) add(link(plugin_, program.target, images));
  // A linker is optional, so one that is not installed makes a skip.
  if (images.size() > program.units.size() && result.status == GPUVET_NOT_INSTALLED)
    result.status = GPUVET_UNSUPPORTED;
  result.artefacts["log"] = std::move(log);
  result.artefacts["image"] = std::move(images.back());
  if (earlier_image) result.artefacts["earlier_image"] = std::move(*earlier_image);
  if (result.status == GPUVET_OK && result.artefacts["image"].empty()) {
    return {GPUVET_OTHER_ERROR, "the compiler reported success and gave no image",
            std::move(result.artefacts)};
  }
  return result;
}

}  // namespace gpuvet
