# Debian's jsonschema is for Debian's own Python, which another on the path may hide.
foreach(subject docs keys sparing writing)
  add_test(NAME authoring.${subject} COMMAND /usr/bin/python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py")
  set_tests_properties(authoring.${subject} PROPERTIES ENVIRONMENT "GPUVET_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()
