// HIP's texture objects: over an array if they are sampled, and otherwise over plain memory.
#include "plugins/common/textures.hpp"

#include "plugins/hip/hip.hpp"
#include "plugins/hip/runtime.hpp"

namespace gpuvet::plugin::hip {
namespace {

hipChannelFormatDesc channel_format(const GpuvetTextureFormat& format) {
  constexpr hipChannelFormatKind kinds[] = {hipChannelFormatKindSigned, hipChannelFormatKindUnsigned,
                                            hipChannelFormatKindFloat};
  const auto bits = [&](unsigned channel) {
    return channel < format.channels ? 8 * static_cast<int>(format.channel_bytes) : 0;
  };
  return {bits(0), bits(1), bits(2), bits(3), kinds[format.channel]};
}

struct Texture {
  explicit Texture(const GpuvetTextureFormat& wanted) : format(wanted) {}

  void create() {
    const hipChannelFormatDesc channels = channel_format(format);
    hipResourceDesc resource{};
    if (format.dimensions == 0) {
      check(calls().allocate(&memory, row_bytes(format)));
      resource.resType = hipResourceTypeLinear;
      resource.res.linear = {memory, channels, row_bytes(format)};
    } else {
      check(calls().allocate_array(&array, &channels, format.size[0],
                                   format.dimensions == 2 ? format.size[1] : 0, 0));
      resource.resType = hipResourceTypeArray;
      resource.res.array.array = array;
    }
    // The address modes have the same numbers here as in the plugin interface.
    hipTextureDesc sampler{};
    sampler.addressMode[0] = static_cast<hipTextureAddressMode>(format.address[0]);
    sampler.addressMode[1] = sampler.addressMode[2] = static_cast<hipTextureAddressMode>(format.address[1]);
    if ((format.flags & GPUVET_LINEAR_FILTER) != 0) sampler.filterMode = hipFilterModeLinear;
    if ((format.flags & GPUVET_NORMALIZED_VALUES) != 0) sampler.readMode = hipReadModeNormalizedFloat;
    sampler.normalizedCoords = (format.flags & GPUVET_NORMALIZED_COORDINATES) != 0 ? 1 : 0;
    check(calls().create_texture(&object, &resource, &sampler, nullptr));
  }

  void fill(const void* from, GpuvetStream* stream) const {
    auto* const queue = reinterpret_cast<hipStream_t>(stream);
    const size_t row = row_bytes(format);
    check(array == nullptr ? calls().copy(memory, from, row, hipMemcpyDeviceToDevice, queue)
                           : calls().copy_to_array(array, 0, 0, from, row, row, format.size[1],
                                                   hipMemcpyDeviceToDevice, queue));
  }

  void destroy() const {
    if (object != hipTextureObject_t{}) check(calls().destroy_texture(object));
    if (array != nullptr) check(calls().release_array(array));
    if (memory != nullptr) check(calls().release(memory));
  }

  GpuvetTextureFormat format;
  void* memory = nullptr;
  hipArray_t array = nullptr;
  hipTextureObject_t object{};
};

}  // namespace

const GpuvetTextures* textures() { return &Textures<Texture, &select>::table; }

}  // namespace gpuvet::plugin::hip
