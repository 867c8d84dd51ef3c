// A libamdhip64 with one made-up GPU, which answers as AMD's source does. It uses none of HIP's headers, so
// it checks the plugin's numbers against a second copy. FAKE_HIP_UUID is the GPU's identifier.
#include <cstdlib>
#include <cstring>

namespace {

constexpr int launch_failure = 719;
constexpr unsigned launch_bound = 256;
constexpr int invalid_value = 1;
int stored = 0;  // as in ROCm 7, every call repeats it

int write_properties(char* properties, size_t size, size_t offset, const char* name) {
  std::memset(properties, '?', size);
  std::memcpy(properties + offset, name, std::strlen(name) + 1);
  return 0;
}

template <class Value>
int answer(Value* place, Value value) {
  *place = value;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

const char* hipGetErrorName() { return "fakeError"; }
const char* hipGetErrorString() { return "the fake runtime's error"; }
int hipGetDeviceCount(int* count) { return answer(count, 1); }
int hipGetDevice(int* index) { return answer(index, 0); }
int hipDeviceGet(int* device, int index) { return answer(device, index); }
int hipDriverGetVersion(int* version) { return answer(version, 60342134); }
int hipDeviceTotalMem(size_t* bytes) { return answer(bytes, size_t{192} << 30); }
int hipDeviceGetName(char* name) { return write_properties(name, 0, 0, "Fake Instinct"); }
int hipDeviceGetPCIBusId(char* address) { return write_properties(address, 0, 0, "0000:3B:00.0"); }
int hipDeviceGetUuid(char* bytes) {
  std::strncpy(bytes, std::getenv("FAKE_HIP_UUID"), 16);
  return 0;
}
int hipGetDeviceProperties(char* properties) {
  return write_properties(properties, 792, 396, "gfx90a:xnack-");
}
int hipGetDevicePropertiesR0600(char* properties) {
  return write_properties(properties, 1472, 1160, "gfx942:sramecc+:xnack-");
}

int hipDeviceGetAttribute(int* value, int attribute) {
  if (attribute == 87) return answer(value, 64);                   // the wavefront
  if (attribute == 74) return answer(value, 65536);                // shared memory
  if (attribute == 0 || attribute == 19) return answer(value, 0);  // ECC, the L2 cache
  return 1;
}

// A block of no threads stands for a kernel that faults, and a grid of no blocks for a fault with an ordinary
// code.
int hipModuleLaunchKernel(void* /*kernel*/, unsigned blocks, unsigned /*y*/, unsigned /*z*/,
                          unsigned threads) {
  if (threads == 0) stored = launch_failure;
  if (blocks == 0) stored = invalid_value;
  if (stored != 0) return stored;
  return threads > launch_bound ? launch_failure : 0;
}
int hipMemGetInfo() { return stored; }
int hipSetDevice() { return stored; }

// The import is the descriptor, if the type, size and flags are where every ROCm has them.
int hipImportExternalMemory(long* import, const int* words) {
  return words[0] == 1 && words[6] == 4096 && words[8] == 1 ? answer<long>(import, words[2]) : invalid_value;
}
int hipExternalMemoryGetMappedBuffer(long* address, long import, const long* place) {
  return answer(address, import + place[0] + 2 * place[1]);
}
struct IpcHandle {
  char bytes[64];
};
int hipIpcOpenMemHandle(long* address, IpcHandle handle, unsigned flags) {
  return answer<long>(address, 10 * handle.bytes[63] + flags);
}

int succeed() { return 0; }
#define GPUVET_SUCCEEDS(symbol) int symbol() __attribute__((alias("succeed")))
GPUVET_SUCCEEDS(hipInit);
GPUVET_SUCCEEDS(hipMalloc);
GPUVET_SUCCEEDS(hipFree);
GPUVET_SUCCEEDS(hipDestroyExternalMemory);
GPUVET_SUCCEEDS(hipIpcCloseMemHandle);
GPUVET_SUCCEEDS(hipMallocArray);
GPUVET_SUCCEEDS(hipFreeArray);
GPUVET_SUCCEEDS(hipMemcpy2DToArrayAsync);
GPUVET_SUCCEEDS(hipCreateTextureObject);
GPUVET_SUCCEEDS(hipDestroyTextureObject);
GPUVET_SUCCEEDS(hipHostMalloc);
GPUVET_SUCCEEDS(hipHostFree);
GPUVET_SUCCEEDS(hipStreamCreateWithFlags);
GPUVET_SUCCEEDS(hipStreamDestroy);
GPUVET_SUCCEEDS(hipStreamSynchronize);
GPUVET_SUCCEEDS(hipStreamWaitEvent);
GPUVET_SUCCEEDS(hipMemcpyAsync);
GPUVET_SUCCEEDS(hipMemcpy);
GPUVET_SUCCEEDS(hipMemsetD8Async);
GPUVET_SUCCEEDS(hipMemsetD16Async);
GPUVET_SUCCEEDS(hipMemsetD32Async);
GPUVET_SUCCEEDS(hipMemsetD8);
GPUVET_SUCCEEDS(hipMemsetD16);
GPUVET_SUCCEEDS(hipMemsetD32);
GPUVET_SUCCEEDS(hipHostRegister);
GPUVET_SUCCEEDS(hipHostUnregister);
GPUVET_SUCCEEDS(hipHostGetDevicePointer);
GPUVET_SUCCEEDS(hipMallocAsync);
GPUVET_SUCCEEDS(hipFreeAsync);
GPUVET_SUCCEEDS(hipDeviceCanAccessPeer);
GPUVET_SUCCEEDS(hipDeviceEnablePeerAccess);
GPUVET_SUCCEEDS(hipMemcpyPeerAsync);
GPUVET_SUCCEEDS(hipMemcpyPeer);
GPUVET_SUCCEEDS(hipStreamAddCallback);
GPUVET_SUCCEEDS(hipEventQuery);
GPUVET_SUCCEEDS(hipEventSynchronize);
GPUVET_SUCCEEDS(hipFuncGetAttribute);
GPUVET_SUCCEEDS(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor);
GPUVET_SUCCEEDS(hipEventCreateWithFlags);
GPUVET_SUCCEEDS(hipEventDestroy);
GPUVET_SUCCEEDS(hipEventRecord);
GPUVET_SUCCEEDS(hipEventElapsedTime);
GPUVET_SUCCEEDS(hipModuleLoadData);
GPUVET_SUCCEEDS(hipModuleUnload);
GPUVET_SUCCEEDS(hipModuleGetFunction);
GPUVET_SUCCEEDS(hipModuleGetGlobal);
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
