teralimb_test(plan_tests planner_test.cpp LIBRARIES teralimb)
