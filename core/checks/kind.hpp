// What a kind of check provides. The runner gives every kind its compiling, caching, deadlines, control and
// reports. To add one: a folder with a function that returns its Kind, and a line in kinds.cpp.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/checks/compile_expectation.hpp"
#include "core/checks/ending.hpp"
#include "core/checks/outcome.hpp"
#include "core/checks/program.hpp"
#include "core/checks/workbench.hpp"
#include "core/suite/overlay.hpp"
#include "core/suite/reader.hpp"

namespace gpuvet {

struct PlannedProgram {
  Program program;
  CompileExpectation expected;
};

// What a case has to itself while it runs.
enum class Hold : std::uint8_t {
  device,
  quiet_node,  // no other case runs on any device
  node         // likewise, and it may open its peers; if it has any, its worker is then replaced
};

struct Observed;

struct Plan {
  std::vector<PlannedProgram> programs;
  bool runs = false;  // otherwise compiling is the whole check
  Ending ending;
  Hold hold = Hold::device;
  // It is a load or a measurement of the hardware. It then starts when all compiling has ended, on every
  // device together, and under the monitor's eye.
  bool measures = false;
  // It measures something that devices may share. If it misses a limit beside others, it runs again alone.
  bool shares_a_link = false;
  double seconds = 0;  // how long it means to run, which is added to its deadline
  // In place of programs and a run, the supervisor calls this.
  std::function<Outcome(const Observed&)> observe;
  std::vector<std::string> golden_files;  // what --bless records
  // For --dump, where the worker kept nothing: writes what can be known with no device, and returns a line
  // for each file that it left out. It is given the first build and RunContext::seed.
  std::function<std::string(const Compiled&, std::uint64_t seed, const std::string& folder)> dump_inputs;
};

struct RunContext {
  Workbench& bench;
  std::span<const std::shared_ptr<const Compiled>> builds;  // one for each of the plan's programs
  std::uint64_t seed;                                       // from the run's seed and the case's id
  bool is_control;
  // Under Hold::node, the backend's other selected devices, each by its label and its index in the plugin.
  std::span<const std::pair<std::string, std::uint32_t>> peers;
  std::string dump_folder;  // if not empty, a failure's buffers go there
  std::string draft_token;  // if not empty, golden files are recorded, as drafts that this names
};

// A case as parsed for one device. Both functions may throw SuiteError, and `run` also PluginError.
class Check {
 public:
  virtual ~Check() = default;
  // In the supervisor.
  virtual Plan plan() const = 0;
  // In a device worker, once every build has met its expectations.
  virtual Outcome run(const RunContext& context) const = 0;
};

// A table of check keys, with the reader that knows its params.
struct Keys {
  const Node& table;
  const Reader& reader;
};

// What a kind is about. A run has the monitor if it has any but `software`.
enum class Subject : std::uint8_t {
  software,
  hardware,
  record,    // what the monitor saw, so its cases come after all others
  inventory  // the machine, so its cases also run on a device that is busy
};

struct Kind {
  std::string_view name;
  const Section* keys;  // with those of any check among its parts
  std::vector<Replacement> replacements;
  // Expectations are read from `stated`: for a control that is the check itself, with the check's own params.
  // Also called with no device, to find mistakes; what it then returns is only planned, never run.
  std::unique_ptr<Check> (*parse)(Keys setup, Keys stated);
  Subject subject = Subject::software;
};

// The first is the default.
std::span<const Kind> kinds();

}  // namespace gpuvet
