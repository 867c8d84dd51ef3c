// What does a burn's products, the vendor's library or the portable kernel, and how large they are.
#pragma once

#include <functional>
#include <string>

#include "core/checks/burn/spec.hpp"
#include "core/checks/own_kernels.hpp"
#include "core/checks/workbench.hpp"

namespace gpuvet::burn {

struct Multiplier {
  std::string method;  // empty if nothing can do the products
  std::string remark;  // why it is not the library
  GpuvetProductShape shape{};
  std::function<void(const GpuvetOperands&)> queue;  // on the bench's stream
};

// The result refers to all three.
Multiplier choose_multiplier(const Spec& spec, const Workbench& bench, const OwnKernels& kernels);

}  // namespace gpuvet::burn
