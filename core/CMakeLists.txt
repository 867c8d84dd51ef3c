find_package(CLI11 CONFIG REQUIRED)
find_package(PNG REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr>=4.2)

file(GLOB sources CONFIGURE_DEPENDS device/*.cpp)
add_library(gpuvet_device STATIC ${sources})
target_link_libraries(gpuvet_device PUBLIC fmt::fmt PRIVATE Boost::headers ${CMAKE_DL_LIBS})
target_compile_definitions(gpuvet_device PRIVATE BOOST_DLL_USE_STD_FS)

add_library(gpuvet_prelude STATIC prelude/prelude.cpp)
file(GLOB parts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" prelude/*.h)
gpuvet_embed(gpuvet_prelude ${parts})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS base/*.cpp expression/*.cpp suite/*.cpp checks/*.cpp run/*.cpp report/*.cpp
                                           graphics/*.cpp qualify/*.cpp selftest/*.cpp fleet/*.cpp bundle/*.cpp
                                           authoring/*.cpp)
add_library(gpuvet_core STATIC ${sources})
target_link_libraries(gpuvet_core PUBLIC gpuvet_device Boost::headers Threads::Threads
                      PRIVATE gpuvet_prelude pugixml::pugixml tomlplusplus::tomlplusplus PkgConfig::xxhash)
gpuvet_embed(gpuvet_core authoring/starter.toml)
target_link_libraries(gpuvet_core PRIVATE PkgConfig::mpfr PNG::PNG)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" checks/*.cu checks/*.h)
file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.css *.js)
gpuvet_embed(gpuvet_core ${kernels} ${pages})
# Only the headers of Vulkan, EGL and OpenGL: their loaders are opened at run time.
find_path(GPUVET_VULKAN_HEADERS vulkan/vulkan_core.h REQUIRED)
find_path(GPUVET_EGL_HEADERS EGL/egl.h REQUIRED)
target_include_directories(gpuvet_core SYSTEM PUBLIC "${GPUVET_VULKAN_HEADERS}" "${GPUVET_EGL_HEADERS}")
gpuvet_embed_shaders(gpuvet_core graphics/mesh.frag graphics/mesh.vert)
# The loops over every element of a buffer.
set_source_files_properties(expression/evaluate.cpp checks/kernel/contents.cpp checks/kernel/arena.cpp
                            PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(gpuvet ${sources})
target_link_libraries(gpuvet PRIVATE gpuvet_core CLI11::CLI11)
target_compile_definitions(gpuvet PRIVATE GPUVET_VERSION="${PROJECT_VERSION}")

# The schemas that `gpuvet new` points editors at.
set(schemas "${PROJECT_BINARY_DIR}/share/gpuvet/schema")
file(MAKE_DIRECTORY "${schemas}")
foreach(document suite level profile)
  add_custom_command(TARGET gpuvet POST_BUILD COMMAND gpuvet schema ${document} > "${schemas}/${document}.json" VERBATIM)
endforeach()
install(DIRECTORY "${schemas}" DESTINATION share/gpuvet)
