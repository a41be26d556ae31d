teralimb_room(eval bounds.cpp evaluate.cpp program.cpp steps.cpp survey.cpp tokens.cpp)
