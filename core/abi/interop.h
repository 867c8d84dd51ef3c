/* The parts of a plugin that share a device's memory and order with Vulkan, OpenGL and other processes.
 *
 * Each part is optional, and any call may answer GPUVET_UNSUPPORTED, which makes a check that needs it a
 * skip. A stream is never null here. Queued work that uses a thing has ended before the thing is released. */
#ifndef GPUVET_ABI_INTEROP_H
#define GPUVET_ABI_INTEROP_H

#include "plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct GpuvetImport GpuvetImport;
typedef struct GpuvetImage GpuvetImage;
typedef struct GpuvetSemaphore GpuvetSemaphore;
typedef struct GpuvetResource GpuvetResource;
typedef struct GpuvetSharedEvent GpuvetSharedEvent;

/* A two-dimensional image of unsigned integers, with one level, in the driver's own tiling. */
typedef struct GpuvetImageShape {
  uint32_t width;
  uint32_t height;
  uint32_t channels;      /* 1, 2 or 4 */
  uint32_t channel_bytes; /* likewise */
  uint32_t row_pitch;     /* of the same image with linear tiling, for a device that has no other; else 0 */
} GpuvetImageShape;

/* Between the first `rows` whole rows of an image and device memory, where they follow without a gap. */
typedef struct GpuvetImageCopy {
  void* pixels;
  uint32_t row_bytes;
  uint32_t rows;
  uint32_t into_image; /* 0 or 1 */
} GpuvetImageCopy;

/* A descriptor is Vulkan's "opaque" kind. It stays the caller's, and stays open until the import is released:
 * where the vendor takes a descriptor over, the plugin gives it a duplicate. */
struct GpuvetExternalMemory {
  GpuvetStatus (*import_memory)(GpuvetDevice* device, int32_t descriptor, size_t size, uint32_t dedicated,
                                GpuvetImport** import, GpuvetError* error);
  GpuvetStatus (*release_import)(GpuvetDevice* device, GpuvetImport* import, GpuvetError* error);

  /* `offset` is a multiple of 256, and of the alignment that Vulkan asks for. */
  GpuvetStatus (*map_buffer)(GpuvetDevice* device, GpuvetImport* import, size_t offset, size_t size,
                             void** address, GpuvetError* error);
  GpuvetStatus (*unmap_buffer)(GpuvetDevice* device, void* address, GpuvetError* error);

  GpuvetStatus (*map_image)(GpuvetDevice* device, GpuvetImport* import, size_t offset,
                            const GpuvetImageShape* shape, GpuvetImage** image, GpuvetError* error);
  GpuvetStatus (*unmap_image)(GpuvetDevice* device, GpuvetImage* image, GpuvetError* error);
  GpuvetStatus (*copy_image)(GpuvetDevice* device, GpuvetStream* stream, GpuvetImage* image,
                             const GpuvetImageCopy* copy, GpuvetError* error);
};

/* The descriptor is as above. A binary semaphore ignores `value`, and is awaited only once its signal has
 * been queued. */
struct GpuvetSemaphores {
  GpuvetStatus (*import_semaphore)(GpuvetDevice* device, int32_t descriptor, uint32_t timeline,
                                   GpuvetSemaphore** semaphore, GpuvetError* error);
  GpuvetStatus (*release_semaphore)(GpuvetDevice* device, GpuvetSemaphore* semaphore, GpuvetError* error);
  GpuvetStatus (*signal_semaphore)(GpuvetDevice* device, GpuvetStream* stream, GpuvetSemaphore* semaphore,
                                   uint64_t value, GpuvetError* error);
  GpuvetStatus (*await_semaphore)(GpuvetDevice* device, GpuvetStream* stream, GpuvetSemaphore* semaphore,
                                  uint64_t value, GpuvetError* error);
};

/* For the objects of the EGL context that is current on the calling thread, which packs rows with no gaps. */
struct GpuvetGl {
  GpuvetStatus (*register_buffer)(GpuvetDevice* device, uint32_t name, GpuvetResource** resource,
                                  GpuvetError* error);
  /* A GL_TEXTURE_2D of unsigned integers, with one level. */
  GpuvetStatus (*register_texture)(GpuvetDevice* device, uint32_t name, GpuvetResource** resource,
                                   GpuvetError* error);
  GpuvetStatus (*unregister_resource)(GpuvetDevice* device, GpuvetResource* resource, GpuvetError* error);

  /* Work on the stream between these two follows OpenGL's earlier calls, and precedes its later ones. */
  GpuvetStatus (*map_resource)(GpuvetDevice* device, GpuvetStream* stream, GpuvetResource* resource,
                               GpuvetError* error);
  GpuvetStatus (*unmap_resource)(GpuvetDevice* device, GpuvetStream* stream, GpuvetResource* resource,
                                 GpuvetError* error);
  /* These two are for a resource that is mapped. */
  GpuvetStatus (*find_buffer)(GpuvetDevice* device, GpuvetResource* resource, void** address, size_t* size,
                              GpuvetError* error);
  GpuvetStatus (*copy_texture)(GpuvetDevice* device, GpuvetStream* stream, GpuvetResource* resource,
                               const GpuvetImageCopy* copy, GpuvetError* error);
};

/* What another process needs to open a thing on the same device, while its maker still has it. */
typedef struct GpuvetTicket {
  char bytes[64];
} GpuvetTicket;

struct GpuvetIpc {
  GpuvetStatus (*allocate_shared)(GpuvetDevice* device, size_t size, void** address, GpuvetTicket* ticket,
                                  GpuvetError* error);
  GpuvetStatus (*release_shared)(GpuvetDevice* device, void* address, GpuvetError* error);
  GpuvetStatus (*open_shared)(GpuvetDevice* device, const GpuvetTicket* ticket, void** address,
                              GpuvetError* error);
  GpuvetStatus (*close_shared)(GpuvetDevice* device, void* address, GpuvetError* error);

  GpuvetStatus (*create_shared_event)(GpuvetDevice* device, GpuvetSharedEvent** event, GpuvetTicket* ticket,
                                      GpuvetError* error);
  GpuvetStatus (*open_shared_event)(GpuvetDevice* device, const GpuvetTicket* ticket,
                                    GpuvetSharedEvent** event, GpuvetError* error);
  /* Whether it was created or opened. */
  GpuvetStatus (*destroy_shared_event)(GpuvetDevice* device, GpuvetSharedEvent* event, GpuvetError* error);
  GpuvetStatus (*record_shared_event)(GpuvetDevice* device, GpuvetStream* stream, GpuvetSharedEvent* event,
                                      GpuvetError* error);
  /* For the latest record that either process has queued. The call may itself wait for it. */
  GpuvetStatus (*await_shared_event)(GpuvetDevice* device, GpuvetStream* stream, GpuvetSharedEvent* event,
                                     GpuvetError* error);
};

#ifdef __cplusplus
}
#endif

#endif
