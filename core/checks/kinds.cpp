// The registry of kinds of check.
#include "core/checks/answers/answers.hpp"
#include "core/checks/bandwidth/bandwidth.hpp"
#include "core/checks/burn/burn.hpp"
#include "core/checks/health/health.hpp"
#include "core/checks/interop/interop.hpp"
#include "core/checks/inventory/inventory.hpp"
#include "core/checks/kernel/kernel.hpp"
#include "core/checks/kind.hpp"
#include "core/checks/math/math.hpp"
#include "core/checks/memory/memory.hpp"
#include "core/checks/runtime/runtime.hpp"

namespace gpuvet {

std::span<const Kind> kinds() {
  static const Kind all[] = {kernel::kind(), math::kind(),     runtime::kind(), interop::kind(),
                             memory::kind(), answers::kind(),  burn::kind(),    bandwidth::kind(),
                             health::kind(), inventory::kind()};
  return all;
}

}  // namespace gpuvet
