# The same sources run on the emulator and on a GPU, which keeps the emulator honest.
if(PLEAT_EMULATOR)
  pleat_test(primitives_test
    SOURCES memory_test.cpp warp_test.cpp ada_test.cpp tma_test.cpp wgmma_test.cpp amd_test.cpp fault_test.cpp
            emulator_test.cpp
    LIBRARIES pleat::emulator GTest::gmock
    LABELS emulator)
endif()

# A source file has one language in each directory.
add_subdirectory(gpu)
