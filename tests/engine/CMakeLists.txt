teralimb_test(engine_tests engine_test.cpp gpu_test.cpp LIBRARIES teralimb test_support)
