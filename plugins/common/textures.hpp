// The textures table of a GPU plugin, over the vendor's `Texture`. That is made from a format and has:
//   create()     allocates its memory and makes its object, or throws and leaves the rest to `destroy`
//   object, fill(from, stream), destroy()
// `Select` makes a device current.
#pragma once

#include <bit>
#include <memory>

#include "core/abi/kernels.h"
#include "plugins/support/boundary.hpp"

namespace gpuvet::plugin {

inline size_t row_bytes(const GpuvetTextureFormat& format) {
  return size_t{format.size[0]} * format.channels * format.channel_bytes;
}

template <class Texture, auto Select>
class Textures {
  static void create(GpuvetDevice* device, const GpuvetTextureFormat* format, GpuvetTexture** texture,
                     uint64_t* object) {
    Select(device);
    auto made = std::make_unique<Texture>(*format);
    try {
      made->create();
    } catch (const Failure&) {
      made->destroy();
      throw;
    }
    *object = std::bit_cast<uint64_t>(made->object);
    *texture = reinterpret_cast<GpuvetTexture*>(made.release());
  }

  static void destroy(GpuvetDevice* device, GpuvetTexture* texture) {
    const std::unique_ptr<Texture> owned(reinterpret_cast<Texture*>(texture));
    Select(device);
    owned->destroy();
  }

  static void fill(GpuvetDevice* device, GpuvetStream* stream, GpuvetTexture* texture, const void* from) {
    Select(device);
    reinterpret_cast<Texture*>(texture)->fill(from, stream);
  }

 public:
  static constexpr GpuvetTextures table{entry<create>, entry<destroy>, entry<fill>};
};

}  // namespace gpuvet::plugin
