#include "core/report/coverage.hpp"

#include <algorithm>

namespace gpuvet {

bool is_cpu(const NamedValues& facts) {
  const auto arch = facts.find("arch");
  return arch != facts.end() && arch->second == "host";
}

bool chose_devices(const StartEvent& start) {
  return std::ranges::any_of(start.arguments, [](const std::string& word) {
    return word.starts_with("-d") || word.starts_with("--device");
  });
}

bool judges_a_machine(const StartEvent& start) {
  return start.command != "compile" && start.command != "selftest";
}

}  // namespace gpuvet
