// Running the built gpuvet in a scratch folder, with a cache of its own, and reading what it leaves.
#pragma once

#include <sys/types.h>

#include <boost/test/unit_test.hpp>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/scratch.hpp"

namespace gpuvet::testing {

inline const std::string source_folder = GPUVET_SOURCE_DIR;
inline const std::string build_folder = GPUVET_BUILD_DIR;

using Words = std::vector<std::string>;

// One line of a results file, flattened: "id", "metrics/max_ulp/value". Numbers are their JSON text.
using Record = std::map<std::string, std::string>;
Record flatten(const std::string& line);

struct Finished {
  int status = -1;  // or minus the signal that killed it
  std::string out;
  std::string err;
  std::vector<Record> events;  // of results.jsonl, if it was written

  std::vector<Record> checks() const;
  // The check with this id, less its suite. Throws if there is none.
  Record check(const std::string& name) const;
  // "fail:fault", "pass"
  std::string outcome(const std::string& name) const;
  // "inconclusive:no_device", "pass", or "unfinished"
  std::string verdict() const;
};

std::string outcome_of(const Record& check);

boost::test_tools::predicate_result matches(const std::string& text, const std::string& pattern);

// Polls for up to a minute.
bool eventually(const std::function<bool()>& condition);

// A check that passes, whose kernel is called like it. `more` is added to its keys.
std::string passing_check(const std::string& name, const std::string& more = "");

class Program : public Scratch {
 public:
  Program();

  // Any program, by its path. Output goes to `terminal` if that names one.
  pid_t start(const Words& command, const std::string& terminal = "") const;
  Finished finish(pid_t process) const;

  Finished gpuvet(Words arguments) const;
  // `gpuvet run` on the backend, with a results file.
  Words run_command(const Words& arguments) const;
  Finished run(const Words& arguments) const { return finish(start(run_command(arguments))); }

  // Makes `run` use the host plugin with these faults planted.
  void plant(const std::string& faults);

  std::string program = build_folder + "/bin/gpuvet";
  std::string backend = "host";  // empty for no --backend
  std::map<std::string, std::string> environment;
};

}  // namespace gpuvet::testing
