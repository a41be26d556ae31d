foreach(room plan product engine tune formats bench cli)
  add_subdirectory(${room})
endforeach()
