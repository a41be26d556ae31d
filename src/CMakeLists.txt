foreach(room plan product journal engine integer tune formats constants eval gmp bench cli preload)
  add_subdirectory(${room})
endforeach()
