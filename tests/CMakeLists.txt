find_package(GTest REQUIRED)
include(GoogleTest)

foreach(room support storage kernels plan product engine integer tune formats constants eval cli)
  add_subdirectory(${room})
endforeach()
