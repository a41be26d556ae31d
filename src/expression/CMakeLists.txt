teralimb_room(expression bounds.cpp cost.cpp formula_file.cpp formula_syntax.cpp program.cpp
              linear.cpp real_parser.cpp run.cpp simulate.cpp steps.cpp tokens.cpp)
