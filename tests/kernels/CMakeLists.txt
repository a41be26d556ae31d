teralimb_test(kernels_tests common_test.cpp merge_test.cpp ranges_test.cpp reference.cpp rig.cpp
              transform_test.cpp ../support/backends.cpp
              LIBRARIES teralimb_kernels_common teralimb_kernels_cpu)
