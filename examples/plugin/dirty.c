/* The backend `dirty`: another plugin, whose new device memory starts with junk. A driver often hands out
 * zeroed pages, which hides code that counts on them. */
#include <dlfcn.h>
#include <gpuvet/plugin.h>
#include <string.h>

enum { junk = 0xa5, most_junk_bytes = 1 << 20 };

static const GpuvetRuntime* inner;

static GpuvetStatus allocate(GpuvetDevice* device, GpuvetMemory kind, size_t size, void** address,
                             GpuvetError* error) {
  GpuvetStatus status = inner->allocate(device, kind, size, address, error);
  if (status != GPUVET_OK || kind != GPUVET_DEVICE_MEMORY) return status;

  status =
      inner->fill(device, NULL, *address, junk, 1, size < most_junk_bytes ? size : most_junk_bytes, error);
  if (status == GPUVET_OK) status = inner->synchronize(device, NULL, error);
  if (status != GPUVET_OK) {
    GpuvetError later; /* the first error is the one to report */
    inner->release(device, kind, *address, &later);
  }
  return status;
}

const GpuvetPlugin* gpuvet_plugin(void) {
  static GpuvetRuntime runtime;
  static GpuvetPlugin table;

  void* library = dlopen(WRAPS, RTLD_NOW | RTLD_LOCAL);
  const GpuvetPlugin* (*entry)(void) = NULL;
  if (library) *(void**)&entry = dlsym(library, GPUVET_PLUGIN_SYMBOL);
  const GpuvetPlugin* wrapped = entry ? entry() : NULL;
  if (!wrapped || wrapped->abi_version != GPUVET_ABI_VERSION) return NULL;

  inner = wrapped->runtime;
  runtime = *inner;
  runtime.allocate = allocate;

  /* Its table may be shorter or longer than the one in this header. */
  memcpy(&table, wrapped, wrapped->size < sizeof table ? wrapped->size : sizeof table);
  table.size = sizeof table;
  table.name = "dirty";
  table.flags |= GPUVET_ONLY_WHEN_NAMED;
  table.runtime = &runtime;
  return &table;
}
