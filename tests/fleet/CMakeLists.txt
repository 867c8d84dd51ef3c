# The heat map in a browser, the cluster files, and `fleet run` on a real Slurm, which scripts/setup unpacks.
foreach(subject page scripts slurm)
  add_test(NAME fleet.${subject} COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py")
  set_tests_properties(fleet.${subject} PROPERTIES ENVIRONMENT "GPUVET_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()
find_program(GPUVET_CHROMIUM chromium NO_CACHE)
if(NOT GPUVET_CHROMIUM)
  set_tests_properties(fleet.page PROPERTIES DISABLED ON)
endif()
