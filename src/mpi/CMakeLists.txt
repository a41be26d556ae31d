target_sources(teralimb_mpi PRIVATE constants.cpp crew.cpp dealt_product.cpp files.cpp model.cpp parcels.cpp
                                    tune.cpp)
