foreach(room plan product journal engine integer tune formats constants bench cli)
  add_subdirectory(${room})
endforeach()
