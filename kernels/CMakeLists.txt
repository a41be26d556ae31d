teralimb_room(kernels_common common/roots.cpp)
add_subdirectory(cpu)
add_subdirectory(cuda)
