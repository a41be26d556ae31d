teralimb_room(constants expansion.cpp formulas.cpp levels.cpp places.cpp splitting.cpp terms.cpp
              LIBRARIES PkgConfig::GMP)
