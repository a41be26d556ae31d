foreach(room plan product journal engine integer tune formats constants eval bench cli)
  add_subdirectory(${room})
endforeach()
