teralimb_room(product block_source.cpp blocks.cpp product.cpp resident.cpp small.cpp
              stored_rows.cpp two_pass.cpp LIBRARIES PkgConfig::GMP)
