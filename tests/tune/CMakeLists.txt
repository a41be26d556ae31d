teralimb_test(tune_tests tune_test.cpp LIBRARIES teralimb test_support)
