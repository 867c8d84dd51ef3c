/* A Vulkan driver that loads, and then fails to start. */
#include <string.h>

typedef void (*Call)(void);

static int fail(void) { return -3; /* VK_ERROR_INITIALIZATION_FAILED */ }

static int list_no_extensions(const char* layer, unsigned* count) {
  (void)layer;
  *count = 0;
  return 0;
}

/* NOLINTNEXTLINE(readability-identifier-naming) */
Call vk_icdGetInstanceProcAddr(const void* instance, const char* name) {
  (void)instance;
  if (strcmp(name, "vkCreateInstance") == 0) return (Call)fail;
  return strcmp(name, "vkEnumerateInstanceExtensionProperties") == 0 ? (Call)list_no_extensions : NULL;
}
