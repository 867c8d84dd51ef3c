# `cpack` makes a relocatable tarball and a .deb of what Install.cmake installs.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_FILE_NAME "gpuvet-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_VENDOR gpuvet)
set(CPACK_PACKAGE_CONTACT "The gpuvet project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tells whether a GPU, its driver and its compiler can be trusted")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs checks written in TOML on CUDA and HIP devices, and qualifies their hardware.
The vendor's driver and runtime compiler are found at run time.")
# Every other library is carried, so that one package fits the distribution that built it and any later one.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE glibc)
string(REGEX MATCH "[0-9.]+" glibc "${glibc}")
execute_process(COMMAND g++ -dumpversion OUTPUT_VARIABLE gcc OUTPUT_STRIP_TRAILING_WHITESPACE)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${glibc}), libgcc-s1, libstdc++6 (>= ${gcc})")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, libegl1, libvulkan1")
include(CPack)
