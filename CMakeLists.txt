cmake_minimum_required(VERSION 3.22)
project(teralimb VERSION 0.1.0 DESCRIPTION "Exact arithmetic on integers too big for memory"
        LANGUAGES CXX)

option(TERALIMB_CUDA "Build the GPU back end if nvcc is found" ON)
option(TERALIMB_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(TERALIMB_WERROR "Treat warnings as errors" OFF)
set(TERALIMB_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Rooms.cmake)

add_library(teralimb)
add_library(teralimb::teralimb ALIAS teralimb)
target_include_directories(teralimb PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(teralimb PUBLIC cxx_std_20)

add_subdirectory(storage)
add_subdirectory(kernels)
add_subdirectory(src)

if(TERALIMB_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
