// The Vulkan calls that gpuvet makes, which are bound at run time.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

namespace gpuvet::graphics {

// clang-format off
#define GPUVET_VULKAN_CALLS(X)                                                                                \
  X(vkEnumeratePhysicalDevices) X(vkEnumerateDeviceExtensionProperties) X(vkCreateDebugUtilsMessengerEXT)     \
  X(vkGetPhysicalDeviceProperties2) X(vkGetPhysicalDeviceFeatures) X(vkGetPhysicalDeviceMemoryProperties)     \
  X(vkGetPhysicalDeviceQueueFamilyProperties) X(vkGetPhysicalDeviceImageFormatProperties2)                    \
  X(vkGetPhysicalDeviceExternalBufferProperties) X(vkGetPhysicalDeviceExternalSemaphoreProperties)            \
  X(vkCreateDevice) X(vkGetDeviceQueue) X(vkQueueSubmit)                                                      \
  X(vkAllocateMemory) X(vkFreeMemory) X(vkMapMemory) X(vkGetMemoryFdKHR)                                      \
  X(vkCreateBuffer) X(vkDestroyBuffer) X(vkGetBufferMemoryRequirements) X(vkBindBufferMemory)                 \
  X(vkCreateImage) X(vkDestroyImage) X(vkGetImageMemoryRequirements) X(vkBindImageMemory)                     \
  X(vkGetImageSubresourceLayout) X(vkCreateImageView) X(vkDestroyImageView)                                   \
  X(vkCreateSemaphore) X(vkDestroySemaphore) X(vkGetSemaphoreFdKHR) X(vkSignalSemaphore) X(vkWaitSemaphores)  \
  X(vkCreateFence) X(vkDestroyFence) X(vkResetFences) X(vkWaitForFences)                                      \
  X(vkCreateCommandPool) X(vkAllocateCommandBuffers) X(vkFreeCommandBuffers)                                  \
  X(vkBeginCommandBuffer) X(vkEndCommandBuffer) X(vkCmdPipelineBarrier) X(vkCmdFillBuffer)                    \
  X(vkCmdCopyBuffer) X(vkCmdCopyBufferToImage) X(vkCmdCopyImageToBuffer)                                      \
  X(vkCreateRenderPass) X(vkDestroyRenderPass) X(vkCreateFramebuffer) X(vkDestroyFramebuffer)                 \
  X(vkCreateShaderModule) X(vkDestroyShaderModule) X(vkCreateGraphicsPipelines) X(vkDestroyPipeline)          \
  X(vkCreateDescriptorSetLayout) X(vkDestroyDescriptorSetLayout) X(vkCreatePipelineLayout)                    \
  X(vkDestroyPipelineLayout) X(vkCreateDescriptorPool) X(vkDestroyDescriptorPool)                             \
  X(vkAllocateDescriptorSets) X(vkUpdateDescriptorSets)                                                       \
  X(vkCmdBeginRenderPass) X(vkCmdEndRenderPass) X(vkCmdBindPipeline) X(vkCmdBindDescriptorSets)               \
  X(vkCmdBindVertexBuffers) X(vkCmdBindIndexBuffer) X(vkCmdPushConstants) X(vkCmdDrawIndexed)
// clang-format on

// Those of an extension may be called only if it is enabled.
struct VulkanCalls {
#define GPUVET_DECLARE(name) PFN_##name name = nullptr;
  GPUVET_VULKAN_CALLS(GPUVET_DECLARE)
#undef GPUVET_DECLARE
};

}  // namespace gpuvet::graphics
