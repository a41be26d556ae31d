teralimb_test(product_tests product_test.cpp failure_test.cpp rig.cpp
              LIBRARIES teralimb_plan teralimb_product test_support)
