teralimb_room(journal folder.cpp journal.cpp kept_product.cpp pace.cpp record.cpp
              LIBRARIES PkgConfig::GMP)
