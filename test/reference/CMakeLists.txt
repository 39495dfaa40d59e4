pleat_test(reference_test SOURCES check_test.cpp convolution_test.cpp number_test.cpp LIBRARIES pleat::reference)
