add_library(test_support STATIC backends.cpp emulated_gpu.cpp numbers.cpp)
target_link_libraries(test_support PUBLIC GTest::gtest PkgConfig::GMP
  PRIVATE teralimb_storage teralimb_kernels_common teralimb_kernels_cpu teralimb_kernels_cuda)
# Unrolled for the host, the CUDA kernels would take minutes to compile.
set_source_files_properties(emulated_gpu.cpp PROPERTIES COMPILE_DEFINITIONS TERALIMB_COMPACT
                                                        COMPILE_OPTIONS -O1)
