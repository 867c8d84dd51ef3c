// HIP's side of sharing. It has no part for semaphores, which no ROCm imports on Linux and some abort on, and
// none for OpenGL, which it reaches only through GLX and so only with a display.
#include "plugins/common/interop.hpp"

#include "plugins/hip/hip.hpp"
#include "plugins/hip/rocm.hpp"
#include "plugins/hip/runtime.hpp"

namespace gpuvet::plugin::hip {
namespace {

static_assert(offsetof(MemoryDescriptor, descriptor) == offsetof(hipExternalMemoryHandleDesc, handle) &&
              offsetof(MemoryDescriptor, size) == offsetof(hipExternalMemoryHandleDesc, size) &&
              offsetof(MemoryDescriptor, flags) == offsetof(hipExternalMemoryHandleDesc, flags) &&
              sizeof(MemoryDescriptor) >= sizeof(hipExternalMemoryHandleDesc));
static_assert(offsetof(BufferDescriptor, flags) == offsetof(hipExternalMemoryBufferDesc, flags) &&
              sizeof(BufferDescriptor) >= sizeof(hipExternalMemoryBufferDesc));
static_assert(sizeof(GpuvetTicket) == sizeof(hipIpcMemHandle_t) &&
              sizeof(GpuvetTicket) == sizeof(hipIpcEventHandle_t));

// ROCm 5.2 and 6.3 export no call that maps an image.
[[noreturn]] void refuse_tiling() {
  throw Failure(GPUVET_UNSUPPORTED, "the HIP backend shares only images with linear tiling");
}

struct Sharing {
  static constexpr bool takes_descriptors = false;

  static void select(GpuvetDevice* device) { hip::select(device); }
  static void check(int result) { hip::check(static_cast<hipError_t>(result)); }
  static unsigned lazy_peer_access() { return rocm().runtime.major >= 6 ? 1 : 0; }

  static void* find(const char* /*cuda_name*/, const char* hip_name) {
    void* address = nullptr;
    platform::runtime_library().bind(address, hip_name);
    return address;
  }

  static void map_image(GpuvetDevice*, GpuvetImport*, size_t, const GpuvetImageShape*, GpuvetImage**) {
    refuse_tiling();
  }
  static void unmap_image(GpuvetDevice*, GpuvetImage*) { refuse_tiling(); }
  static void copy_image(GpuvetDevice*, GpuvetStream*, GpuvetImage*, const GpuvetImageCopy*) {
    refuse_tiling();
  }
};

}  // namespace

const GpuvetExternalMemory* external_memory() { return &Interop<Sharing>::external_memory; }
const GpuvetIpc* ipc() { return &Interop<Sharing>::ipc; }

}  // namespace gpuvet::plugin::hip
