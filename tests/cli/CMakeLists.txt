find_package(nlohmann_json REQUIRED)

teralimb_test(cli_test arithmetic_test.cpp benchmark_test.cpp checks_test.cpp commands_test.cpp
  faults_test.cpp program.cpp quantities_test.cpp
  LIBRARIES number_files teralimb_cli_text nlohmann_json::nlohmann_json)
add_library(faulty_gmp MODULE faulty_gmp.cpp)
target_link_libraries(faulty_gmp PRIVATE teralimb_flags PkgConfig::GMP ${CMAKE_DL_LIBS})
target_compile_definitions(cli_test PRIVATE TERALIMB_PROGRAM="$<TARGET_FILE:teralimb_cli>"
  TERALIMB_FAULTY_GMP="$<TARGET_FILE:faulty_gmp>" TERALIMB_SANITIZERS="${TERALIMB_SANITIZE}")
add_dependencies(cli_test faulty_gmp teralimb_cli example_pi example_lucas_lehmer example_batch_gcd)
