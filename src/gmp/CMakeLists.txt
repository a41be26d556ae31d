teralimb_room(gmp c_api.cpp limbs.cpp mpz.cpp LIBRARIES PkgConfig::GMP)
