teralimb_room(product
  api/arguments.cpp api/batch.cpp api/engine.cpp api/ntt.cpp api/polynomial.cpp
  batch.cpp block_source.cpp blocks.cpp checkpointer.cpp gpu.cpp multiply.cpp polynomials.cpp
  resident.cpp row_carries.cpp selector.cpp simulation.cpp small.cpp state.cpp stored_columns.cpp
  stored_rows.cpp tiled_rows.cpp transformed.cpp two_pass.cpp
  LIBRARIES PkgConfig::GMP)
