pleat_test(fit_test SOURCES fit_test.cpp LIBRARIES GTest::gmock)
set_source_files_properties(fit_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
pleat_compile_failures(gcc 50)

if(PLEAT_EMULATOR)
  pleat_test(fusion_test SOURCES fusion_test.cpp LIBRARIES pleat::emulator GTest::gmock LABELS emulator)
endif()
if(PLEAT_DRIVER AND PLEAT_EMULATOR)
  pleat_test(prepare_test SOURCES prepare_test.cpp LIBRARIES convolution_support LABELS emulator)
endif()
# A source file has one language in each directory.
if(PLEAT_DRIVER AND PLEAT_GPU STREQUAL "cuda")
  add_subdirectory(cuda)
endif()
