# The cluster files, and `fleet run` on a real Slurm, which scripts/setup unpacks.
foreach(subject scripts slurm)
  add_test(NAME fleet.${subject} COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py")
  set_tests_properties(fleet.${subject} PROPERTIES ENVIRONMENT "GPUVET_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()
