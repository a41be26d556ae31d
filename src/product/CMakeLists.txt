teralimb_room(product
  batch.cpp block_source.cpp blocks.cpp polynomials.cpp product.cpp resident.cpp small.cpp
  row_carries.cpp stored_columns.cpp stored_rows.cpp tiled_rows.cpp two_pass.cpp
  LIBRARIES OpenMP::OpenMP_CXX PkgConfig::GMP)
