teralimb_test(plan_tests planner_test.cpp shares_test.cpp LIBRARIES teralimb)
