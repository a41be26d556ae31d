# It links nothing of the project, so it runs wherever the program does.
add_executable(teralimb_evidence child.cpp main.cpp workloads.cpp)
target_include_directories(teralimb_evidence PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(teralimb_evidence PRIVATE teralimb_flags)
target_compile_options(teralimb_evidence PRIVATE -O1)

add_test(NAME Evidence.KillsAndCorruptionsGiveNoWrongResult
         COMMAND teralimb_evidence $<TARGET_FILE:teralimb_cli> --kills 8 --corruptions 12)
set_tests_properties(Evidence.KillsAndCorruptionsGiveNoWrongResult
                     PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

teralimb_test(promises_test disk_space_test.cpp samples_test.cpp LIBRARIES number_files)
target_compile_definitions(promises_test PRIVATE
  TERALIMB_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
