# libFuzzer targets for the readers. scripts/fuzz builds this with Clang, as a project of its own. Only the code
# that reads is compiled again, under the sanitizers; the rest is linked from the ordinary build.
cmake_minimum_required(VERSION 3.25)
project(gpuvet_fuzz LANGUAGES CXX)

cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=vptr,function
                    -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)

find_package(fmt CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(PNG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(others REQUIRED IMPORTED_TARGET libxxhash mpfr)

set(patterns
    base/base64 base/duration base/element base/json base/npy base/text expression/* suite/*
    checks/limits checks/program checks/resolved_case checks/settings checks/validate
    checks/kernel/element_file checks/kernel/kernel checks/kernel/read_* checks/kernel/refine
    qualify/level qualify/profile report/decode report/reader report/tally run/messages)
list(TRANSFORM patterns REPLACE ".+" "${root}/core/\\0.cpp")
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
add_library(readers OBJECT ${sources} input.cpp)
target_include_directories(readers PUBLIC "${root}")
target_precompile_headers(readers PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <variant> <fmt/format.h>)
target_link_libraries(readers PUBLIC "${root}/build/core/libgpuvet_core.a" "${root}/build/core/libgpuvet_device.a"
                                     fmt::fmt tomlplusplus::tomlplusplus PNG::PNG PkgConfig::others)

foreach(target level message npy profile results suite)
  add_executable(${target} ${target}.cpp)
  target_link_libraries(${target} PRIVATE readers)
endforeach()
