// `agrees_with` and `reference`: expected contents that come from running something else.
#pragma once

#include "core/checks/kernel/spec.hpp"
#include "core/checks/witness.hpp"

namespace gpuvet::kernel {

Witnessed read_agrees_with(const Reader& reader, const Node& node);

// A reference is a check of its own for the host backend: the same buffers, one thread, and no expectation.
// Null unless an expectation of `spec` names it.
std::shared_ptr<const Spec> read_reference(Keys stated, const Spec& spec);

// For each witness, the buffers that are compared.
std::map<std::string, std::vector<std::string>> witnesses_of(const Spec& spec);

// `check` runs each of `specs` with one program, and shares them: the answers are put there before it runs.
// Gives `check` itself if they name no witness.
std::unique_ptr<Check> with_witnesses(std::unique_ptr<Check> check, std::vector<std::shared_ptr<Spec>> specs);

}  // namespace gpuvet::kernel
