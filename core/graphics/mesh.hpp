// A graphics pipeline that draws a height map off screen, and keeps the heights that its vertex shader saw.
#pragma once

#include "core/graphics/commands.hpp"

namespace gpuvet::graphics {

class Mesh {
 public:
  static constexpr VkExtent2D picture_size{640, 480};

  Mesh(Vulkan& vulkan, std::uint32_t columns, std::uint32_t rows);

  // `heights` has a float for each vertex, row after row. Afterwards `seen` has one too, which is a NaN where
  // the vertex was not drawn.
  void draw(const Commands& commands, const Buffer& heights, const Buffer& seen) const;
  // The last that was drawn, on black, with four bytes to a pixel.
  std::vector<std::uint8_t> picture() const;

 private:
  void write_indices() const;
  void make_target();
  void bind_seen();
  void make_pipeline();

  Vulkan& vulkan_;
  VkExtent2D grid_;
  Buffer indices_;
  Buffer seen_;
  Image image_;
  Held<VkImageView> view_;
  Held<VkRenderPass> pass_;
  Held<VkFramebuffer> framebuffer_;
  Held<VkDescriptorSetLayout> set_layout_;
  Held<VkDescriptorPool> pool_;
  VkDescriptorSet set_{};
  Held<VkPipelineLayout> layout_;
  Held<VkPipeline> pipeline_;
};

}  // namespace gpuvet::graphics
