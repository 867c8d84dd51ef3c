// OpenGL's objects, by OpenGL's own calls: kernels use a buffer where it is mapped, and a texture is copied.
#include <GL/glcorearb.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <optional>

#include "plugins/host/interop/interop.hpp"
#include "plugins/host/runtime/device.hpp"
#include "plugins/support/boundary.hpp"

struct GpuvetResource {
  GLuint name = 0;
  bool is_texture = false;
  std::span<char> bytes;  // of a buffer, while it is mapped
  std::optional<gpuvet::host::DeviceRange> range;
};

namespace gpuvet::host {
namespace {

using plugin::entry;
using plugin::Failure;

template <class Call>
Call gl(const char* name) {
  void* library = dlopen("libEGL.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (library == nullptr) throw Failure(GPUVET_INVALID_ARGUMENT, "this process has no EGL context");
  return reinterpret_cast<Call (*)(const char*)>(dlsym(library, "eglGetProcAddress"))(name);
}

void require_no_error() {
  if (const GLenum error = gl<PFNGLGETERRORPROC>("glGetError")(); error != GL_NO_ERROR)
    throw Failure(GPUVET_INVALID_ARGUMENT, fmt::format("OpenGL answers with the error {:#x}", error));
}

template <bool IsTexture>
void register_object(GpuvetDevice* device, uint32_t name, GpuvetResource** resource) {
  device->require_healthy();
  if (gl<PFNGLISBUFFERPROC>(IsTexture ? "glIsTexture" : "glIsBuffer")(name) == GL_FALSE)
    throw Failure(GPUVET_INVALID_ARGUMENT, fmt::format("OpenGL has no such object as {}", name));
  *resource = std::make_unique<GpuvetResource>(name, IsTexture).release();
}

void unregister_resource(GpuvetDevice* device, GpuvetResource* resource) {
  std::default_delete<GpuvetResource>()(resource);
  device->require_healthy();
}

void map_resource(GpuvetDevice* device, GpuvetStream* /*stream*/, GpuvetResource* resource) {
  device->require_healthy();
  if (resource->is_texture) return;
  GLint64 size = 0;
  gl<PFNGLGETNAMEDBUFFERPARAMETERI64VPROC>("glGetNamedBufferParameteri64v")(resource->name, GL_BUFFER_SIZE,
                                                                            &size);
  void* address = gl<PFNGLMAPNAMEDBUFFERPROC>("glMapNamedBuffer")(resource->name, GL_READ_WRITE);
  require_no_error();
  resource->bytes = {static_cast<char*>(address), static_cast<size_t>(size)};
  resource->range.emplace(resource->bytes, true);
}

void unmap_resource(GpuvetDevice* device, GpuvetStream* stream, GpuvetResource* resource) {
  stream->finish();
  resource->range.reset();
  if (!resource->is_texture) gl<PFNGLUNMAPNAMEDBUFFERPROC>("glUnmapNamedBuffer")(resource->name);
  require_no_error();
  device->require_healthy();
}

void find_buffer(GpuvetDevice* device, GpuvetResource* resource, void** address, size_t* size) {
  device->require_healthy();
  if (!resource->range) throw Failure(GPUVET_INVALID_ARGUMENT, "the resource is no mapped buffer");
  *address = resource->bytes.data();
  *size = resource->bytes.size();
}

void copy_texture(GpuvetDevice* device, GpuvetStream* stream, GpuvetResource* resource,
                  const GpuvetImageCopy* copy) {
  stream->finish();  // the context belongs to this thread
  device->require_healthy();
  const size_t size = size_t{copy->rows} * copy->row_bytes;
  DeviceRange::require(copy->pixels, size, copy->into_image == 0);
  const auto ask = [&](GLenum what) {
    GLint answer = 0;
    gl<PFNGLGETTEXTURELEVELPARAMETERIVPROC>("glGetTextureLevelParameteriv")(resource->name, 0, what, &answer);
    return answer;
  };
  const GLint bits = ask(GL_TEXTURE_RED_SIZE);
  const GLenum type = bits == 8 ? GL_UNSIGNED_BYTE : bits == 16 ? GL_UNSIGNED_SHORT : GL_UNSIGNED_INT;
  const GLenum order = ask(GL_TEXTURE_ALPHA_SIZE) != 0   ? GL_RGBA_INTEGER
                       : ask(GL_TEXTURE_GREEN_SIZE) != 0 ? GL_RG_INTEGER
                                                         : GL_RED_INTEGER;
  const GLint width = ask(GL_TEXTURE_WIDTH);
  if (copy->into_image != 0) {
    gl<PFNGLTEXTURESUBIMAGE2DPROC>("glTextureSubImage2D")(resource->name, 0, 0, 0, width, copy->rows, order,
                                                          type, copy->pixels);
  } else {
    gl<PFNGLGETTEXTURESUBIMAGEPROC>("glGetTextureSubImage")(resource->name, 0, 0, 0, 0, width, copy->rows, 1,
                                                            order, type, static_cast<GLsizei>(size),
                                                            copy->pixels);
  }
  require_no_error();
}

}  // namespace

const GpuvetGl gl_table = {
    .register_buffer = entry<register_object<false>>,
    .register_texture = entry<register_object<true>>,
    .unregister_resource = entry<unregister_resource>,
    .map_resource = entry<map_resource>,
    .unmap_resource = entry<unmap_resource>,
    .find_buffer = entry<find_buffer>,
    .copy_texture = entry<copy_texture>,
};

}  // namespace gpuvet::host
