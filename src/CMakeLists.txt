foreach(room plan product engine integer tune formats bench cli)
  add_subdirectory(${room})
endforeach()
