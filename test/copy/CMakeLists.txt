if(PLEAT_EMULATOR)
  pleat_test(copy_test SOURCES copy_test.cpp LIBRARIES pleat::emulator LABELS emulator)
endif()
