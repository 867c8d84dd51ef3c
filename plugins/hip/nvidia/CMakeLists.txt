# Unlike the real plugins this one links CUDA, so it needs more of the toolkit.
cmake_path(GET GPUVET_CUDA_HEADERS PARENT_PATH toolkit)
find_library(GPUVET_CUDART cudart_static HINTS "${toolkit}" PATH_SUFFIXES lib64 lib)
find_library(GPUVET_CUDA_STUB cuda HINTS "${toolkit}" PATH_SUFFIXES lib64/stubs lib/stubs stubs)
if(NOT GPUVET_CUDART OR NOT GPUVET_CUDA_STUB OR NOT EXISTS "${GPUVET_CUDA_HEADERS}/crt/host_defines.h"
   OR NOT EXISTS "${GPUVET_CUDA_HEADERS}/cuda_profiler_api.h"
   OR NOT EXISTS "${GPUVET_HIP_HEADERS}/hip/nvidia_detail/nvidia_hip_runtime_api.h")
  message(NOTICE "gpuvet: leaving out the hip-nvidia test plugin: it needs CUDA's runtime library, its crt and"
                 " profiler headers, and HIP's NVIDIA headers")
  return()
endif()

add_library(gpuvet_hip_on_nvidia MODULE platform.cpp ../runtime.cpp ../textures.cpp)
target_include_directories(gpuvet_hip_on_nvidia SYSTEM PRIVATE "${GPUVET_HIP_HEADERS}")
if(EXISTS "${GPUVET_CUDA_HEADERS}/cccl")
  target_include_directories(gpuvet_hip_on_nvidia SYSTEM PRIVATE "${GPUVET_CUDA_HEADERS}/cccl")
endif()
target_compile_definitions(gpuvet_hip_on_nvidia PRIVATE __HIP_PLATFORM_NVIDIA__)
target_compile_options(gpuvet_hip_on_nvidia PRIVATE "SHELL:-include \"${CMAKE_CURRENT_SOURCE_DIR}/removed_from_cuda.hpp\"")
target_link_libraries(gpuvet_hip_on_nvidia PRIVATE gpuvet_nvrtc "${GPUVET_CUDART}" "${GPUVET_CUDA_STUB}" Threads::Threads rt)
# The stub's folder must never be searched at run time.
set_target_properties(gpuvet_hip_on_nvidia PROPERTIES SKIP_BUILD_RPATH ON)
# Only a file that ends in .so is taken for a plugin.
set_target_properties(gpuvet_hip_on_nvidia PROPERTIES SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/gpuvet-tests/hip-nvidia")
target_link_options(gpuvet_hip_on_nvidia PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)

gpuvet_add_plugin(hip-nvidia FOR_TESTS plugin.cpp)
target_link_libraries(gpuvet-hip-nvidia PRIVATE gpuvet_nvrtc)
target_compile_definitions(gpuvet-hip-nvidia PRIVATE GPUVET_LINKED_RUNTIME="$<TARGET_FILE_NAME:gpuvet_hip_on_nvidia>")
add_dependencies(gpuvet-hip-nvidia gpuvet_hip_on_nvidia)
