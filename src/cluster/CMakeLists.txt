add_library(teralimb_mpi STATIC exchanger.cpp group.cpp member.cpp phases.cpp shared_product.cpp
                                switch_file.cpp topology.cpp)
target_include_directories(teralimb_mpi PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(teralimb_mpi PUBLIC teralimb MPI::MPI_CXX
                                   PRIVATE $<BUILD_INTERFACE:teralimb_flags>)
teralimb_publish(teralimb_mpi mpi)
