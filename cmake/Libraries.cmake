# `teralimb` is the archive of all the rooms, internals included. Users link `teralimb::teralimb`,
# which is that archive or, with BUILD_SHARED_LIBS, a shared library of the same objects.

# teralimb_publish(TARGET NAME): users know TARGET as teralimb::NAME.
function(teralimb_publish target name)
  add_library(teralimb::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
endfunction()

# teralimb_shared_library(TARGET FILE_NAME ARCHIVE): all of ARCHIVE, with only the names that
# packaging/libFILE_NAME.map lists left visible.
function(teralimb_shared_library target file_name archive)
  set(map ${PROJECT_SOURCE_DIR}/packaging/lib${file_name}.map)
  add_library(${target} SHARED ${PROJECT_SOURCE_DIR}/packaging/empty.cpp)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file_name} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    LINK_DEPENDS ${map})
  target_link_libraries(${target} PRIVATE ${archive})
  target_link_options(${target} PRIVATE
    LINKER:--whole-archive,$<TARGET_FILE:${archive}>,--no-whole-archive
    LINKER:--as-needed LINKER:--version-script=${map})
endfunction()

function(teralimb_use_public_headers target)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Three of the headers include gmp.h, and their users call GMP.
  target_link_libraries(${target} PUBLIC $<BUILD_INTERFACE:PkgConfig::GMP>)
endfunction()

add_library(teralimb STATIC)
teralimb_use_public_headers(teralimb)

if(BUILD_SHARED_LIBS)
  teralimb_shared_library(teralimb_shared teralimb teralimb)
  teralimb_use_public_headers(teralimb_shared)
  teralimb_publish(teralimb_shared teralimb)
else()
  teralimb_publish(teralimb teralimb)
endif()
