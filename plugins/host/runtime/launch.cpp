#include "plugins/host/runtime/launch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "plugins/host/runtime/device.hpp"
#include "plugins/host/runtime/module.hpp"
#include "plugins/support/boundary.hpp"

namespace gpuvet::host {
namespace {

using plugin::entry;
using plugin::Failure;

void require_within(std::string_view what, size_t value, size_t low, size_t high) {
  if (value >= low && value <= high) return;
  throw Failure(GPUVET_REFUSED, fmt::format("{} is {}; it must be from {} to {}", what, value, low, high));
}

// A launch that owns its arguments, since the caller's last only as long as the call.
class QueuedLaunch {
 public:
  QueuedLaunch(GpuvetDevice& device, GpuvetKernel& kernel, const GpuvetLaunch& shape, bool cooperative)
      : device_(&device), kernel_(&kernel), shape_(shape), cooperative_(cooperative) {
    const gpuvet_host::Bits* sizes = kernel.record.parameter_sizes();
    for (size_t index = 0; sizes[index] != 0; ++index) {
      values_.append(static_cast<const char*>(shape.arguments[index]), sizes[index]);
    }
  }

  void operator()() {
    std::vector<void*> arguments;
    char* next = values_.data();
    for (const auto* size = kernel_->record.parameter_sizes(); *size != 0; next += *size++)
      arguments.push_back(next);
    shape_.arguments = arguments.data();
    device_->run(*kernel_, shape_, cooperative_);
  }

 private:
  GpuvetDevice* device_;
  GpuvetKernel* kernel_;
  GpuvetLaunch shape_;
  bool cooperative_;
  std::string values_;
};

// One block for each core, and a few where cores are fewer, so that there is a grid to synchronize.
std::uint32_t most_resident_blocks(const GpuvetDevice* device) { return std::max(device->spec.cores, 4U); }

void resident_blocks(GpuvetDevice* device, GpuvetKernel* kernel, std::uint32_t threads,
                     std::uint32_t shared_bytes, std::uint32_t* blocks) {
  GpuvetOccupancy each{};
  occupancy(device, kernel, threads, &each);
  *blocks = shared_bytes <= kernel->allowed_shared_bytes ? each.blocks * most_resident_blocks(device) : 0;
}

template <bool Cooperative>
void queue_launch(GpuvetDevice* device, GpuvetStream* stream, GpuvetKernel* kernel,
                  const GpuvetLaunch* shape) {
  device->require_healthy();
  constexpr std::string_view grid_axes[] = {"the grid's x", "the grid's y", "the grid's z"};
  constexpr std::string_view block_axes[] = {"the block's x", "the block's y", "the block's z"};
  size_t threads = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    require_within(grid_axes[axis], shape->grid[axis], 1, max_grid[axis]);
    require_within(block_axes[axis], shape->block[axis], 1, max_block[axis]);
    threads *= shape->block[axis];
  }
  require_within("the number of threads in a block", threads, 1, max_threads_per_block);
  if (const size_t bound = kernel->record.launch_bound; bound != 0) {
    require_within("the number of threads in a block, under __launch_bounds__,", threads, 1, bound);
  }
  require_within("the size of dynamic shared memory", shape->shared_bytes, 0, kernel->allowed_shared_bytes);
  if constexpr (Cooperative) {
    require_within("the number of blocks in a cooperative launch",
                   size_t{shape->grid[0]} * shape->grid[1] * shape->grid[2], 1, most_resident_blocks(device));
  }
  submit_unless_faulted(device, stream, QueuedLaunch(*device, *kernel, *shape, Cooperative));
}

}  // namespace

void allow_shared_bytes(GpuvetDevice* device, GpuvetKernel* kernel, std::uint32_t bytes) {
  device->require_healthy();
  require_within("the size of dynamic shared memory", bytes, 0,
                 max_shared_bytes_opt_in - kernel->record.static_shared_bytes);
  kernel->allowed_shared_bytes = bytes;
}

void prefer_cache(GpuvetDevice* device, GpuvetKernel* /*kernel*/, GpuvetCachePreference /*hint*/) {
  device->require_healthy();
}

// A core runs one block at a time, and has no registers to share out.
void occupancy(GpuvetDevice* device, GpuvetKernel* kernel, std::uint32_t threads, GpuvetOccupancy* answer) {
  device->require_healthy();
  const size_t bound = kernel->record.launch_bound;
  const size_t most = bound == 0 ? max_threads_per_block : std::min<size_t>(bound, max_threads_per_block);
  *answer = {.max_threads = static_cast<std::uint32_t>(most), .blocks = threads <= most ? 1U : 0U};
}

void launch(GpuvetDevice* device, GpuvetStream* stream, GpuvetKernel* kernel, const GpuvetLaunch* shape) {
  queue_launch<false>(device, stream, kernel, shape);
}

const GpuvetCooperative cooperative_table = {.resident_blocks = entry<resident_blocks>,
                                             .launch_cooperative = entry<queue_launch<true>>};

}  // namespace gpuvet::host
