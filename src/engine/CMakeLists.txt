teralimb_room(engine engine.cpp gpu_context.cpp holdings.cpp runtime.cpp selector.cpp
              LIBRARIES PkgConfig::GMP)
