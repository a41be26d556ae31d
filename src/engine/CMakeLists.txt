teralimb_room(engine
  arguments.cpp batch.cpp engine.cpp gpu_context.cpp holdings.cpp ntt.cpp polynomial.cpp
  runtime.cpp selector.cpp tuning_files.cpp
  LIBRARIES nlohmann_json::nlohmann_json PkgConfig::GMP)
