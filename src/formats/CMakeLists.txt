teralimb_room(formats
  binary.cpp digit_layout.cpp digit_scanner.cpp format.cpp hex.cpp multiply_files.cpp
  number_io.cpp operation.cpp random_number.cpp residues.cpp streams.cpp text_reader.cpp
  verify_files.cpp
  LIBRARIES OpenMP::OpenMP_CXX PkgConfig::GMP Threads::Threads)

teralimb_room(info ../engine/info.cpp)
target_compile_definitions(teralimb_info PRIVATE TERALIMB_VERSION="${PROJECT_VERSION}")
