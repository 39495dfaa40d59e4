if(PLEAT_INSTALL AND PLEAT_DRIVER AND PLEAT_EMULATOR AND NOT PLEAT_SANITIZE)
  pleat_python_test(Install install_test.py LABELS slow
    ENVIRONMENT PLEAT_BUILD=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND} CXX=${CMAKE_CXX_COMPILER}
                CMAKE_GENERATOR=${CMAKE_GENERATOR} CUDAToolkit_ROOT=${CUDAToolkit_LIBRARY_ROOT})
else()
  pleat_skipped_test(Install "It needs a build with the driver and the emulator, and without sanitizers.")
endif()
if(PLEAT_DRIVER AND PLEAT_EMULATOR AND NOT PLEAT_SANITIZE)
  pleat_python_test(Configure configure_test.py LABELS slow)
endif()
