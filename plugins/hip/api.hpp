// The HIP calls that the runtime makes, and the little that differs between HIP's AMD and NVIDIA platforms.
#pragma once

#include <hip/hip_runtime_api.h>

#include <type_traits>

#include "core/abi/plugin.h"

namespace gpuvet::plugin::hip {

// Our name, HIP's, and the call's type, which is the same from ROCm 5.2 to 7.
#define GPUVET_HIP_CALLS(X)                                                                                  \
  X(error_name, hipGetErrorName, const char*(hipError_t))                                                    \
  X(error_text, hipGetErrorString, const char*(hipError_t))                                                  \
  X(initialise, hipInit, hipError_t(unsigned))                                                               \
  X(count_devices, hipGetDeviceCount, hipError_t(int*))                                                      \
  X(get_device, hipDeviceGet, hipError_t(hipDevice_t*, int))                                                 \
  X(device_name, hipDeviceGetName, hipError_t(char*, int, hipDevice_t))                                      \
  X(pci_address, hipDeviceGetPCIBusId, hipError_t(char*, int, int))                                          \
  X(total_memory, hipDeviceTotalMem, hipError_t(size_t*, hipDevice_t))                                       \
  X(get_attribute, hipDeviceGetAttribute, hipError_t(int*, hipDeviceAttribute_t, int))                       \
  X(driver_version, hipDriverGetVersion, hipError_t(int*))                                                   \
  X(set_device, hipSetDevice, hipError_t(int))                                                               \
  X(allocate, hipMalloc, hipError_t(void**, size_t))                                                         \
  X(release, hipFree, hipError_t(void*))                                                                     \
  X(allocate_pinned, hipHostMalloc, hipError_t(void**, size_t, unsigned))                                    \
  X(release_pinned, hipHostFree, hipError_t(void*))                                                          \
  X(memory_info, hipMemGetInfo, hipError_t(size_t*, size_t*))                                                \
  X(create_stream, hipStreamCreateWithFlags, hipError_t(hipStream_t*, unsigned))                             \
  X(destroy_stream, hipStreamDestroy, hipError_t(hipStream_t))                                               \
  X(synchronize, hipStreamSynchronize, hipError_t(hipStream_t))                                              \
  X(copy, hipMemcpyAsync, hipError_t(void*, const void*, size_t, hipMemcpyKind, hipStream_t))                \
  X(copy_blocking, hipMemcpy, hipError_t(void*, const void*, size_t, hipMemcpyKind))                         \
  X(fill_8, hipMemsetD8Async, hipError_t(hipDeviceptr_t, unsigned char, size_t, hipStream_t))                \
  X(fill_16, hipMemsetD16Async, hipError_t(hipDeviceptr_t, unsigned short, size_t, hipStream_t))             \
  X(fill_32, hipMemsetD32Async, hipError_t(hipDeviceptr_t, int, size_t, hipStream_t))                        \
  X(fill_8_blocking, hipMemsetD8, hipError_t(hipDeviceptr_t, unsigned char, size_t))                         \
  X(fill_16_blocking, hipMemsetD16, hipError_t(hipDeviceptr_t, unsigned short, size_t))                      \
  X(fill_32_blocking, hipMemsetD32, hipError_t(hipDeviceptr_t, int, size_t))                                 \
  X(register_memory, hipHostRegister, hipError_t(void*, size_t, unsigned))                                   \
  X(unregister_memory, hipHostUnregister, hipError_t(void*))                                                 \
  X(map_memory, hipHostGetDevicePointer, hipError_t(void**, void*, unsigned))                                \
  X(allocate_on_stream, hipMallocAsync, hipError_t(void**, size_t, hipStream_t))                             \
  X(release_on_stream, hipFreeAsync, hipError_t(void*, hipStream_t))                                         \
  X(can_access_peer, hipDeviceCanAccessPeer, hipError_t(int*, int, int))                                     \
  X(access_peer, hipDeviceEnablePeerAccess, hipError_t(int, unsigned))                                       \
  X(copy_peer, hipMemcpyPeerAsync, hipError_t(void*, int, const void*, int, size_t, hipStream_t))            \
  X(copy_peer_blocking, hipMemcpyPeer, hipError_t(void*, int, const void*, int, size_t))                     \
  X(add_callback, hipStreamAddCallback, hipError_t(hipStream_t, hipStreamCallback_t, void*, unsigned))       \
  X(query_event, hipEventQuery, hipError_t(hipEvent_t))                                                      \
  X(synchronize_event, hipEventSynchronize, hipError_t(hipEvent_t))                                          \
  X(create_event, hipEventCreateWithFlags, hipError_t(hipEvent_t*, unsigned))                                \
  X(destroy_event, hipEventDestroy, hipError_t(hipEvent_t))                                                  \
  X(record_event, hipEventRecord, hipError_t(hipEvent_t, hipStream_t))                                       \
  X(await_event, hipStreamWaitEvent, hipError_t(hipStream_t, hipEvent_t, unsigned))                          \
  X(elapsed_time, hipEventElapsedTime, hipError_t(float*, hipEvent_t, hipEvent_t))                           \
  X(load_module, hipModuleLoadData, hipError_t(hipModule_t*, const void*))                                   \
  X(unload_module, hipModuleUnload, hipError_t(hipModule_t))                                                 \
  X(find_kernel, hipModuleGetFunction, hipError_t(hipFunction_t*, hipModule_t, const char*))                 \
  X(find_variable, hipModuleGetGlobal, hipError_t(hipDeviceptr_t*, size_t*, hipModule_t, const char*))       \
  X(get_kernel_attribute, hipFuncGetAttribute, hipError_t(int*, hipFunction_attribute, hipFunction_t))       \
  X(occupancy, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,                                           \
    hipError_t(int*, hipFunction_t, int, size_t))                                                            \
  X(allocate_array, hipMallocArray,                                                                          \
    hipError_t(hipArray_t*, const hipChannelFormatDesc*, size_t, size_t, unsigned))                          \
  X(release_array, hipFreeArray, hipError_t(hipArray_t))                                                     \
  X(copy_to_array, hipMemcpy2DToArrayAsync,                                                                  \
    hipError_t(hipArray_t, size_t, size_t, const void*, size_t, size_t, size_t, hipMemcpyKind, hipStream_t)) \
  X(create_texture, hipCreateTextureObject,                                                                  \
    hipError_t(hipTextureObject_t*, const hipResourceDesc*, const hipTextureDesc*,                           \
               const hipResourceViewDesc*))                                                                  \
  X(destroy_texture, hipDestroyTextureObject, hipError_t(hipTextureObject_t))                                \
  X(launch, hipModuleLaunchKernel,                                                                           \
    hipError_t(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,          \
               hipStream_t, void**, void**))

struct Api {
  // The cast stops the build where the headers declare a call differently.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define GPUVET_DECLARE(name, symbol, type) decltype(static_cast<std::add_pointer_t<type>>(symbol)) name;
  GPUVET_HIP_CALLS(GPUVET_DECLARE)
#undef GPUVET_DECLARE
};

namespace platform {

// The calls, with the runtime started.
Api start();

// The facts "arch", "uuid", "driver_version" and "max_shared_bytes_opt_in".
void describe(const Api& api, hipDevice_t device, const GpuvetSink* facts);

using LaunchCooperative = hipError_t (*)(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned,
                                         unsigned, unsigned, hipStream_t, void**);
// Throws GPUVET_UNSUPPORTED for a runtime that is too old to have it.
LaunchCooperative launch_cooperative();

hipError_t allow_shared_bytes(hipFunction_t kernel, int bytes);
// The preferences have the same numbers in HIP and CUDA as in the plugin interface.
hipError_t prefer_cache(hipFunction_t kernel, GpuvetCachePreference preference);

}  // namespace platform
}  // namespace gpuvet::plugin::hip
