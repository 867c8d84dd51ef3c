// Listing and running gpuvet's cases from another program, whatever its test framework. It needs C++14 and
// the headers of Boost. gpuvet runs as a child process, so a kernel that faults or hangs cannot harm the
// caller.
#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/property_tree/json_parser.hpp>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <string>
#include <system_error>
#include <vector>

#ifndef GPUVET_PROGRAM
#define GPUVET_PROGRAM "gpuvet"
#endif

namespace gpuvet {
namespace testing {

using Words = std::vector<std::string>;

struct Case {
  std::string id;
  std::string filter;  // selects this case alone
  std::string file;
  size_t line;
  Words tags;
  std::string description;
};

// Of one case, over all devices. It is skipped if it neither passed nor failed anywhere.
struct Result {
  bool passed = false;
  Words failures;  // any of these outweighs a pass
  Words skips;
};

namespace detail {

using Json = boost::property_tree::ptree;

// It has no name, and so outlives nothing.
class TemporaryFile {
 public:
  TemporaryFile() : file_(std::tmpfile(), [](std::FILE* file) { std::fclose(file); }) {
    if (!file_) throw std::system_error(errno, std::generic_category(), "cannot make a temporary file");
  }

  int descriptor() const { return fileno(file_.get()); }
  std::string path() const { return "/dev/fd/" + std::to_string(descriptor()); }
  std::string text() const {
    std::ostringstream text;
    text << std::ifstream(path()).rdbuf();
    return text.str();
  }

  std::vector<Json> json_lines() const {
    std::vector<Json> values;
    std::ifstream lines(path());
    for (std::string line; std::getline(lines, line);) {
      std::istringstream text(line);
      values.emplace_back();
      boost::property_tree::read_json(text, values.back());
    }
    return values;
  }

 private:
  std::unique_ptr<std::FILE, void (*)(std::FILE*)> file_;
};

// Returns the exit status, or -1 after a signal.
inline int execute(const Words& words, const TemporaryFile& out, const TemporaryFile& err) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t index = 0; index < words.size(); ++index)
    pointers[index] = const_cast<char*>(words[index].c_str());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + words[0]);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR)
      throw std::system_error(errno, std::generic_category(), "cannot wait for " + words[0]);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

inline void record(const Json& check, Result& result) {
  const std::string status = check.get("status", "");
  std::string text = status + " on " + check.get("device", "") + ": " + check.get("message", "");
  if (status == "pass") {
    result.passed = true;
  } else if (status == "xfail" || (status == "skip" && !check.get("required", false))) {
    result.skips.push_back(text);
  } else {
    for (const std::string key : {"output", "advice", "repeat"}) {
      if (!check.get(key, "").empty()) text.append("\n").append(key).append(": ").append(check.get(key, ""));
    }
    result.failures.push_back(status == "skip" ? "it is required, and is a " + text : text);
  }
}

// What puts the whole run in doubt, such as there being no GPU, fails every case.
inline std::map<std::string, Result> judge(const std::vector<Case>& cases, const std::vector<Json>& events) {
  std::map<std::string, Result> results;
  std::map<std::string, std::set<std::string>> heard_from;
  Words devices;
  Words doubts;
  for (const Json& event : events) {
    const std::string kind = event.get("event", "");
    if (kind == "device") devices.push_back(event.get("device", ""));
    if (kind == "problem" && event.count("cause") != 0) doubts.push_back(event.get("message", ""));
    if (kind != "check") continue;
    record(event, results[event.get("id", "")]);
    heard_from[event.get("id", "")].insert(event.get("device", ""));
  }
  if (events.empty() || events.back().get("event", "") != "end") doubts.emplace_back("the run did not end");
  if (devices.empty() && doubts.empty()) doubts.emplace_back("there was no device to run on");
  for (const Case& test : cases) {
    Words& failures = results[test.id].failures;
    failures.insert(failures.end(), doubts.begin(), doubts.end());
    for (const std::string& device : devices) {
      if (heard_from[test.id].count(device) == 0) failures.push_back("it gave no result on " + device);
    }
  }
  return results;
}

}  // namespace detail

// Which cases, and how to run them: Suite("kernels").tag("quick").options({"--backend", "cuda"})
class Suite {
 public:
  // A suite file, a folder of them, or the name of shipped suites.
  explicit Suite(std::string path) : path_(std::move(path)) {}

  Suite& filter(const std::string& glob) { return add(selection_, {"--filter=" + glob}); }
  Suite& tag(const std::string& name) { return add(selection_, {"--tag=" + name}); }
  // For `gpuvet run`.
  Suite& options(std::initializer_list<std::string> words) { return add(options_, words); }

  // Executes nothing of the suite. Throws std::runtime_error, with the suite's mistakes.
  std::vector<Case> list() const {
    const detail::TemporaryFile out;
    const detail::TemporaryFile err;
    if (detail::execute(command({"list", "--json"}, selection_), out, err) != 0)
      throw std::runtime_error("gpuvet cannot list " + path_ + ":\n" + err.text());
    std::vector<Case> cases;
    for (const detail::Json& line : out.json_lines()) {
      Words tags;
      for (const auto& item : line.get_child("tags")) tags.push_back(item.second.data());
      cases.push_back({line.get("id", ""), line.get("filter", ""), line.get("file", ""),
                       line.get<size_t>("line"), tags, line.get("description", "")});
    }
    return cases;
  }

  // All in one process, which opens each device once. `all` says that these are all that `list` gave. There
  // is a result for each, by id, unless gpuvet cannot run at all: then it throws std::runtime_error.
  std::map<std::string, Result> run(const std::vector<Case>& cases, bool all) const {
    const detail::TemporaryFile console;
    const detail::TemporaryFile results;
    Words words = options_;
    if (all) words.insert(words.end(), selection_.begin(), selection_.end());
    for (size_t index = 0; !all && index < cases.size(); ++index)
      words.push_back("--filter=" + cases[index].filter);
    const int status =
        detail::execute(command({"run", "--quiet", "--results", results.path()}, words), console, console);
    if (status != 0 && status != 1 && status != 3)
      throw std::runtime_error("gpuvet did not finish " + path_ + ":\n" + console.text());
    const std::vector<detail::Json> events = results.json_lines();
    if (events.empty()) throw std::runtime_error("gpuvet did not run " + path_ + ":\n" + console.text());
    return detail::judge(cases, events);
  }

 private:
  Suite& add(Words& to, std::initializer_list<std::string> words) {
    to.insert(to.end(), words);
    return *this;
  }

  Words command(Words words, const Words& more) const {
    words.insert(words.begin(), GPUVET_PROGRAM);
    words.insert(words.end(), more.begin(), more.end());
    words.insert(words.end(), {"--", path_});
    return words;
  }

  std::string path_;
  Words selection_;
  Words options_;
};

}  // namespace testing
}  // namespace gpuvet
