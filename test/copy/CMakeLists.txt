if(PLEAT_EMULATOR)
  pleat_test(copy_test SOURCES block_test.cpp copy_test.cpp LIBRARIES pleat::emulator LABELS emulator)
endif()

# A source file has one language in each directory.
add_subdirectory(gpu)
