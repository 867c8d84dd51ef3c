# gpuvet_add_plugin(NAME [FOR_TESTS] SOURCE...) makes the target gpuvet-NAME, and lib/gpuvet/gpuvet-NAME.so.
# One FOR_TESTS goes to lib/gpuvet-tests/NAME/, where only GPUVET_PLUGIN_PATH finds it, and gets no install rule.
function(gpuvet_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg FOR_TESTS "" "")
  set(target gpuvet-${name})
  add_library(${target} MODULE ${arg_UNPARSED_ARGUMENTS})
  target_link_options(${target} PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
  if(arg_FOR_TESTS)
    set(folder lib/gpuvet-tests/${name})
  else()
    set(folder lib/gpuvet)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/runtime")
    install(TARGETS ${target} RUNTIME_DEPENDENCY_SET needed LIBRARY DESTINATION ${folder})
  endif()
  set_target_properties(${target} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
endfunction()

# Says that a plugin is not built, and why.
function(gpuvet_leave_out name reason)
  if(GPUVET_REQUIRE_PLUGINS)
    message(FATAL_ERROR "The ${name} plugin cannot be built: ${reason}")
  endif()
  message(NOTICE "gpuvet: leaving out the ${name} plugin: ${reason}")
endfunction()
