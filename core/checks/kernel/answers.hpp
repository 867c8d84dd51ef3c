// Running a check or its reference as a witness: the buffers are taken whole, and nothing is judged. Both
// functions throw where the run goes wrong.
#pragma once

#include "core/checks/kernel/spec.hpp"
#include "core/checks/witness.hpp"

namespace gpuvet::kernel {

Answers run_as_witness(const Spec& spec, const RunContext& context, std::span<const std::string> buffers);
// The context has two builds: the check's, which settles the buffers' types, and the reference's.
Answers run_reference(const Spec& spec, const RunContext& context, std::span<const std::string> buffers);

}  // namespace gpuvet::kernel
