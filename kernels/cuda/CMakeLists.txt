if(TERALIMB_HAS_CUDA)
  teralimb_room(kernels_cuda fp64_kernels.cu integer_kernels.cu limb_kernels.cu
                LIBRARIES CUDA::cudart_static)
else()
  teralimb_room(kernels_cuda absent.cpp)
endif()
