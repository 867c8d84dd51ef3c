// OpenGL on a compute device, through EGL and with no display: its buffers and textures.
// What is absent throws Unsupported, and what fails throws PluginError.
#pragma once

#include "core/abi/interop.h"
#include "core/graphics/pairing.hpp"

namespace gpuvet::graphics {

// A buffer, or a texture of unsigned integers, in a context that stays current until the process ends.
class GlObject {
 public:
  GlObject(const Identity& compute_device, size_t size);
  GlObject(const Identity& compute_device, const GpuvetImageShape& shape);
  GlObject(const GlObject&) = delete;
  GlObject& operator=(const GlObject&) = delete;
  ~GlObject();

  std::uint32_t name() const { return name_; }
  bool is_texture() const { return shape_.width != 0; }
  // The driver's name for the device.
  const std::string& renderer() const;

  // All of it. A texture's rows have no gaps.
  void write(std::span<const std::byte> bytes) const;
  void read(std::span<std::byte> bytes) const;

 private:
  struct Context;

  const Context& gl_;
  GpuvetImageShape shape_{};
  std::uint32_t name_ = 0;
};

}  // namespace gpuvet::graphics
