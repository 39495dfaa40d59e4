set(PLEAT_AMD_FRAGMENTS "" CACHE PATH "Tables from AMD's Matrix Instruction Calculator: see docs/amd.md")
option(PLEAT_HOST_IR "Test AMD's primitives by running their LLVM IR on the host" OFF)

if(PLEAT_EMULATOR)
  pleat_test(amd_test SOURCES convolution_test.cpp fragment_test.cpp LIBRARIES pleat::emulator LABELS emulator)
  target_compile_definitions(amd_test PRIVATE PLEAT_AMD_FRAGMENTS="${PLEAT_AMD_FRAGMENTS}")
  if(PLEAT_RUNTIME)
    pleat_test(amd_kernels_test SOURCES default_kernels_test.cpp LIBRARIES pleat::runtime LABELS emulator)
    target_compile_definitions(amd_kernels_test PRIVATE ${pleat_filter_definitions})
  endif()
  if(PLEAT_DRIVER)
    pleat_test(amd_layers_test SOURCES chwn_test.cpp subnormal_test.cpp
               LIBRARIES convolution_support pleat_tasks LABELS emulator)
  endif()
  if(PLEAT_HOST_IR)
    add_subdirectory(host_ir)
  endif()
endif()

# A source file has one language in each directory.
add_subdirectory(gpu)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME Audit COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/audit_test.py)
  set_tests_properties(Audit PROPERTIES LABELS amd SKIP_RETURN_CODE 77)
  if(PLEAT_DRIVER AND PLEAT_EMULATOR)
    add_test(NAME Hiprtc COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/hiprtc_test.py)
    set_tests_properties(Hiprtc PROPERTIES LABELS "amd;slow" SKIP_RETURN_CODE 77
                                           ENVIRONMENT PLEAT=$<TARGET_FILE:pleat_driver>)
    pleat_python_test(Rocm rocm_test.py ENVIRONMENT PLEAT=$<TARGET_FILE:pleat_driver> CMAKE=${CMAKE_COMMAND} LABELS amd)
  endif()
endif()
