if(PLEAT_RUNTIME)
  pleat_test(reduction_test SOURCES channel_sums_test.cpp LIBRARIES pleat_reduction pleat_device GTest::gmock LABELS emulator gpu)
endif()
