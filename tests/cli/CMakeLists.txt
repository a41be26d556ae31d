find_package(nlohmann_json REQUIRED)

teralimb_test(cli_test arithmetic_test.cpp benchmark_test.cpp checks_test.cpp commands_test.cpp
  program.cpp quantities_test.cpp
  LIBRARIES number_files teralimb_cli_text nlohmann_json::nlohmann_json)
target_compile_definitions(cli_test PRIVATE TERALIMB_PROGRAM="$<TARGET_FILE:teralimb_cli>")
add_dependencies(cli_test teralimb_cli example_pi example_lucas_lehmer example_batch_gcd)
