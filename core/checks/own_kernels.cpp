#include "core/checks/own_kernels.hpp"

#include <random>

#include "core/checks/program.hpp"

namespace gpuvet {

std::uint64_t fresh_token() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>(1)(source);
}

std::uint64_t whole_fact(const NamedValues& facts, std::string_view name, std::uint64_t fallback) {
  const auto found = facts.find(name);
  return found == facts.end() ? fallback : std::stoull(found->second);
}

OwnKernels::OwnKernels(const Device& device, const Compiled& build)
    : module_(device, artefact_of(build, "", "image")) {
  // Only kernels have a signature.
  constexpr std::string_view prefix = "signature:";
  for (const auto& [artefact, text] : build.artefacts) {
    if (!artefact.starts_with(prefix)) continue;
    const std::string name = artefact.substr(prefix.size());
    kernels_[name] = module_.kernel(artefact_of(build, "lowered:", name));
  }
}

}  // namespace gpuvet
