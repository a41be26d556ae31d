foreach(room plan product engine formats bench cli)
  add_subdirectory(${room})
endforeach()
