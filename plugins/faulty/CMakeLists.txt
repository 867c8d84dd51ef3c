gpuvet_add_plugin(faulty FOR_TESTS corrupt.cpp faults.cpp plugin.cpp readings.cpp)
target_link_libraries(gpuvet-faulty PRIVATE gpuvet_device)
