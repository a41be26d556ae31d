foreach(room plan product journal engine integer tune formats bench cli)
  add_subdirectory(${room})
endforeach()
