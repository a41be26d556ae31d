enable_language(C)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-pedantic-errors>"
                    $<$<AND:$<COMPILE_LANGUAGE:C>,$<BOOL:${TERALIMB_WERROR}>>:-Werror>)

add_executable(plain_gmp_program plain_gmp_program.c)
target_link_libraries(plain_gmp_program PRIVATE PkgConfig::GMP Threads::Threads m)

teralimb_test(gmp_test c_caller.c gmp_test.cpp preload_test.cpp
  LIBRARIES teralimb ${CMAKE_DL_LIBS})
target_compile_definitions(gmp_test PRIVATE
  TERALIMB_GMP_PROGRAM="$<TARGET_FILE:plain_gmp_program>"
  TERALIMB_PRELOAD="$<TARGET_FILE:teralimb_preload>" TERALIMB_SANITIZERS="${TERALIMB_SANITIZE}")
add_dependencies(gmp_test plain_gmp_program teralimb_preload)
