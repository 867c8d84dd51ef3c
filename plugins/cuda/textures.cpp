// CUDA's texture objects: over an array if they are sampled, and otherwise over plain memory.
#include "plugins/common/textures.hpp"

#include <cudaTypedefs.h>

#include "plugins/cuda/cuda.hpp"
#include "plugins/cuda/driver.hpp"

namespace gpuvet::plugin::cuda {
namespace {

// The version is the one that gave the call the form it has in CUDA 12.0.
#define GPUVET_CALL(symbol, version, ...) \
  check(reinterpret_cast<PFN_##symbol##_v##version>(find_call(#symbol))(__VA_ARGS__))

CUarray_format channel_format(const GpuvetTextureFormat& format) {
  // By kind of channel, then for 1, 2 and 4 bytes.
  constexpr CUarray_format formats[3][3] = {
      {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16, CU_AD_FORMAT_SIGNED_INT32},
      {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_UNSIGNED_INT32},
      {CU_AD_FORMAT_HALF, CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT}};
  return formats[format.channel][format.channel_bytes / 2];
}

struct Texture {
  explicit Texture(const GpuvetTextureFormat& wanted) : format(wanted) {}

  void create() {
    CUDA_RESOURCE_DESC resource{};
    if (format.dimensions == 0) {
      GPUVET_CALL(cuMemAlloc, 3020, &memory, row_bytes(format));
      resource.resType = CU_RESOURCE_TYPE_LINEAR;
      resource.res.linear = {memory, channel_format(format), format.channels, row_bytes(format)};
    } else {
      const CUDA_ARRAY_DESCRIPTOR shape{format.size[0], format.dimensions == 2 ? format.size[1] : 0,
                                        channel_format(format), format.channels};
      GPUVET_CALL(cuArrayCreate, 3020, &array, &shape);
      resource.resType = CU_RESOURCE_TYPE_ARRAY;
      resource.res.array.hArray = array;
    }
    // The address modes have the same numbers here as in the plugin interface.
    CUDA_TEXTURE_DESC sampler{
        .addressMode = {static_cast<CUaddress_mode>(format.address[0]),
                        static_cast<CUaddress_mode>(format.address[1]), CU_TR_ADDRESS_MODE_CLAMP},
        .filterMode =
            (format.flags & GPUVET_LINEAR_FILTER) != 0 ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT};
    if ((format.flags & GPUVET_NORMALIZED_COORDINATES) != 0) sampler.flags |= CU_TRSF_NORMALIZED_COORDINATES;
    if ((format.flags & GPUVET_NORMALIZED_VALUES) == 0 && format.channel != GPUVET_FLOAT)
      sampler.flags |= CU_TRSF_READ_AS_INTEGER;
    GPUVET_CALL(cuTexObjectCreate, 5000, &object, &resource, &sampler, nullptr);
  }

  void fill(const void* from, GpuvetStream* stream) const {
    const auto source = reinterpret_cast<CUdeviceptr>(from);
    auto* const queue = reinterpret_cast<CUstream>(stream);
    if (array == nullptr)
      return GPUVET_CALL(cuMemcpyDtoDAsync, 3020, memory, source, row_bytes(format), queue);
    const CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                             .srcDevice = source,
                             .srcPitch = row_bytes(format),
                             .srcHeight = format.size[1],
                             .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                             .dstArray = array,
                             .WidthInBytes = row_bytes(format),
                             .Height = format.size[1],
                             .Depth = 1};
    GPUVET_CALL(cuMemcpy3DAsync, 3020, &copy, queue);
  }

  void destroy() const {
    if (object != 0) GPUVET_CALL(cuTexObjectDestroy, 5000, object);
    if (array != nullptr) GPUVET_CALL(cuArrayDestroy, 2000, array);
    if (memory != 0) GPUVET_CALL(cuMemFree, 3020, memory);
  }

  GpuvetTextureFormat format;
  CUdeviceptr memory = 0;
  CUarray array = nullptr;
  CUtexObject object = 0;
};

#undef GPUVET_CALL

}  // namespace

const GpuvetTextures* textures() { return &Textures<Texture, &select>::table; }

}  // namespace gpuvet::plugin::cuda
