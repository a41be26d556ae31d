add_executable(teralimb_mpi_cli arguments.cpp commands.cpp main.cpp)
set_target_properties(teralimb_mpi_cli PROPERTIES OUTPUT_NAME teralimb-mpi)
target_link_libraries(teralimb_mpi_cli PRIVATE teralimb::mpi teralimb_cli_jobs teralimb_flags
                                               CLI11::CLI11)
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O1)
