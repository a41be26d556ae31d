teralimb_room(engine
  arguments.cpp batch.cpp engine.cpp gpu_context.cpp holdings.cpp ntt.cpp polynomial.cpp
  resumable_job.cpp room.cpp runtime.cpp runtime_product.cpp selector.cpp tuning_files.cpp
  LIBRARIES nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX PkgConfig::GMP)
