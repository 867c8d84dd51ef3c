// The HIP plugin's runtime on HIP's NVIDIA platform, so that it can be tested on an NVIDIA GPU. There HIP's
// calls are inline wrappers of CUDA's, which must be linked.
#include "plugins/cuda/cuda.hpp"
#include "plugins/cuda/toolkit.hpp"
#include "plugins/hip/hip.hpp"
#include "plugins/hip/runtime.hpp"

namespace gpuvet::plugin::hip::platform {

Api start() {
  Api api{};
#define GPUVET_BIND(name, symbol, type) api.name = symbol;
  GPUVET_HIP_CALLS(GPUVET_BIND)
#undef GPUVET_BIND
  if (const hipError_t result = api.initialise(0); result != hipSuccess) throw failure_from(api, result);
  return api;
}

void describe(const Api& api, hipDevice_t device, const GpuvetSink* facts) {
  int major = 0;
  int minor = 0;
  if (api.get_attribute(&major, hipDeviceAttributeComputeCapabilityMajor, device) == hipSuccess &&
      api.get_attribute(&minor, hipDeviceAttributeComputeCapabilityMinor, device) == hipSuccess) {
    put(facts, "arch", fmt::format("sm_{}{}", major, minor));
  }
  if (CUuuid uuid{}; cuDeviceGetUuid(&uuid, device) == CUDA_SUCCESS)
    put(facts, "uuid", cuda::uuid_text(uuid.bytes));
  if (int number = 0; api.driver_version(&number) == hipSuccess) {
    put(facts, "driver_version", to_string(cuda::decode_version(number)));
    put(facts, "max_parameter_bytes",
        fmt::to_string(cuda::max_parameter_bytes(major, cuda::decode_version(number))));
  }
  if (int shared = 0;
      cuDeviceGetAttribute(&shared, static_cast<CUdevice_attribute>(cuda::mps_enabled_attribute), device) ==
      CUDA_SUCCESS) {
    put(facts, "mps_enabled", fmt::to_string(shared));
  }
  int bytes = 0;
  if (cuDeviceGetAttribute(&bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device) ==
      CUDA_SUCCESS) {
    put(facts, "max_shared_bytes_opt_in", fmt::to_string(bytes));
  }
}

// The headers of HIP 5.2 have no such call.
LaunchCooperative launch_cooperative() {
  return [](auto... arguments) { return hipCUResultTohipError(cuLaunchCooperativeKernel(arguments...)); };
}

// hipFuncSetAttribute takes no kernel from a module.
hipError_t allow_shared_bytes(hipFunction_t kernel, int bytes) {
  return hipCUResultTohipError(
      cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes));
}

// Nor does hipFuncSetCacheConfig.
hipError_t prefer_cache(hipFunction_t kernel, GpuvetCachePreference preference) {
  return hipCUResultTohipError(cuFuncSetCacheConfig(kernel, static_cast<CUfunc_cache>(preference)));
}

}  // namespace gpuvet::plugin::hip::platform

extern "C" __attribute__((visibility("default"))) const GpuvetPlugin* gpuvet_hip_parts() {
  namespace hip = gpuvet::plugin::hip;
  static const GpuvetPlugin parts{
      .runtime = hip::runtime(), .textures = hip::textures(), .cooperative = hip::cooperative()};
  return &parts;
}
