teralimb_room(formats
  binary.cpp compression.cpp convert_file.cpp destination.cpp digit_layout.cpp digit_output.cpp
  digit_scanner.cpp encoding.cpp format.cpp hex.cpp input.cpp integer_files.cpp
  integer_jobs.cpp multiply_files.cpp
  operation.cpp output.cpp random_number.cpp residues.cpp spool.cpp streams.cpp text_reader.cpp
  tlimb.cpp verify_files.cpp ycd.cpp
  LIBRARIES Boost::iostreams OpenMP::OpenMP_CXX PkgConfig::GMP PkgConfig::xxHash Threads::Threads)

teralimb_room(info ../engine/info.cpp)
target_compile_definitions(teralimb_info PRIVATE TERALIMB_VERSION="${PROJECT_VERSION}")
