# add_snippets(TARGET PAGES...): compiles and links the pages' `cpp` and `c` blocks. They are
# extracted again whenever a page changes, and a compiler's message points into the page.
#
# A block with `int main(` is a program of its own. Any other is a function's body, whose parameters
# are given on the line before it: <!-- given: Engine& engine -->. Its includes are hoisted.
function(add_snippets target)
  set(cpp_head [[
#include <cstdint>
#include <iostream>
#include <span>
#include <string>
#include <teralimb/gmp.hpp>
#include <teralimb/teralimb.hpp>
#include <vector>
]])
  set(cpp_body "using namespace teralimb;\nint main() {}\n")
  set(c_head "#include <gmp.h>\n#include <stdio.h>\n")
  set(c_body "typedef int not_empty;\n")
  set(libraries teralimb::teralimb PkgConfig::GMP Boost::headers)
  if(TARGET teralimb::mpi)
    list(APPEND libraries teralimb::mpi)
  endif()

  set(count 0)
  set(programs "")
  foreach(page IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
    file(READ ${page} rest)
    set(line 1)
    while(rest MATCHES "\n(<!-- given: ([^\n]*) -->\n)? *```(cpp|c)\n")
      set(opening "${CMAKE_MATCH_0}")
      set(parameters "${CMAKE_MATCH_2}")
      set(language ${CMAKE_MATCH_3})
      take_through(rest line "${opening}" before)
      set(place "#line ${line} \"${page}\"\n")
      take_through(rest line "```" code)
      math(EXPR count "${count} + 1")

      if(code MATCHES "teralimb/mpi.hpp" AND NOT TARGET teralimb::mpi)
        continue()
      elseif(code MATCHES "int main\\(")
        write_source(${target}_${count}.${language} "${place}${code}")
        add_executable(${target}_${count} ${target}_${count}.${language})
        list(APPEND programs ${target}_${count})
      else()
        string(REGEX MATCHALL "#include <[^>]*>" includes "${code}")
        list(JOIN includes "\n" includes)
        string(REGEX REPLACE "#include <[^>]*>" "" code "${code}")
        if(parameters STREQUAL "")
          set(parameters void)
        endif()
        string(APPEND ${language}_head "${includes}\n")
        string(APPEND ${language}_body "void snippet_${count}(${parameters}) {\n${place}${code}}\n")
      endif()
    endwhile()
  endforeach()

  write_source(${target}.cpp "${cpp_head}${cpp_body}")
  write_source(${target}.c "${c_head}${c_body}")
  add_executable(${target} ${target}.cpp ${target}.c)
  foreach(program IN LISTS programs ITEMS ${target})
    target_link_libraries(${program} PRIVATE ${libraries})
    target_compile_options(${program} PRIVATE -O0 -Wall -Wextra -Wpedantic -Wno-unused
      -Wno-unused-parameter -Wno-missing-field-initializers $<$<BOOL:${TERALIMB_WERROR}>:-Werror>)
    set_target_properties(${program} PROPERTIES LINKER_LANGUAGE CXX C_STANDARD 99
      EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endforeach()
  if(programs)
    add_dependencies(${target} ${programs})
  endif()
endfunction()

# Moves the variable `text_name` and the line number `line_name` past the first `mark`, and sets
# `before_name` to what came before it.
function(take_through text_name line_name mark before_name)
  string(FIND "${${text_name}}" "${mark}" at)
  string(LENGTH "${mark}" length)
  math(EXPR end "${at} + ${length}")
  string(SUBSTRING "${${text_name}}" 0 ${at} head)
  string(SUBSTRING "${${text_name}}" ${end} -1 tail)
  string(REGEX REPLACE "[^\n]" "" newlines "${head}${mark}")
  string(LENGTH "${newlines}" lines)
  math(EXPR number "${${line_name}} + ${lines}")
  set(${before_name} "${head}" PARENT_SCOPE)
  set(${text_name} "${tail}" PARENT_SCOPE)
  set(${line_name} ${number} PARENT_SCOPE)
endfunction()

# Leaves a file that would not change alone, so that it is not compiled again.
function(write_source name text)
  file(CONFIGURE OUTPUT ${name} CONTENT "@text@" @ONLY)
endfunction()
