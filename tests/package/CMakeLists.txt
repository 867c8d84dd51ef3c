# gpuvet as others get it: installed, packaged, bundled, and in their own builds.
if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  return() # a sanitizer's runtime is not shipped, and cannot run under strace
endif()

function(gpuvet_package_test name file)
  add_test(NAME package.${name} COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${file}_test.py" ${ARGN})
  set_tests_properties(package.${name} PROPERTIES ENVIRONMENT "GPUVET_BUILD_DIR=${PROJECT_BINARY_DIR}")
endfunction()

gpuvet_package_test(consumer consumer Discovery BoostCases Plugin)
gpuvet_package_test(bundle bundle Bundle)
gpuvet_package_test(consumer-full consumer OtherCompiler WholeConformance)
gpuvet_package_test(bundle-full bundle EverySuite)
foreach(way Tarball Deb Clone)
  string(TOLOWER ${way} name)
  gpuvet_package_test(${name} ways ${way})
endforeach()
set_tests_properties(package.consumer-full package.bundle-full package.tarball package.deb package.clone
                     PROPERTIES LABELS full TIMEOUT 3600)

# Never built. It gives the linter the examples' compile commands, with the headers where an installation has them.
set(headers "${CMAKE_CURRENT_BINARY_DIR}/include/gpuvet")
file(MAKE_DIRECTORY "${headers}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/core/abi/plugin.h" "${headers}/plugin.h" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/testing" "${headers}/testing" SYMBOLIC)
add_library(gpuvet_examples OBJECT EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/examples/consumer/unit_tests.cpp"
                                                    "${PROJECT_SOURCE_DIR}/examples/plugin/dirty.c")
set_target_properties(gpuvet_examples PROPERTIES CXX_STANDARD 14)
target_include_directories(gpuvet_examples PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/include")
target_link_libraries(gpuvet_examples PRIVATE Boost::headers)
target_compile_definitions(gpuvet_examples PRIVATE SUITES="suites" BACKEND="host" WRAPS="gpuvet-host.so")
