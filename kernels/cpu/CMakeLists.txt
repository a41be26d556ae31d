teralimb_room(kernels_cpu carries.cpp cpu_kernels.cpp residues.cpp scalar.cpp vector.cpp
              LIBRARIES OpenMP::OpenMP_CXX PkgConfig::GMP PkgConfig::Highway)
