teralimb_test(product_tests product_test.cpp failure_test.cpp rig.cpp transformed_test.cpp
              LIBRARIES teralimb test_support)
