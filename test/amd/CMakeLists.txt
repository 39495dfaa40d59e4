set(PLEAT_AMD_FRAGMENTS "" CACHE PATH "Tables from AMD's Matrix Instruction Calculator: see docs/amd.md")
option(PLEAT_HOST_IR "Test AMD's primitives by running their LLVM IR on the host" OFF)

if(PLEAT_EMULATOR)
  pleat_test(amd_test SOURCES convolution_test.cpp fragment_test.cpp LIBRARIES pleat::emulator LABELS emulator)
  target_compile_definitions(amd_test PRIVATE PLEAT_AMD_FRAGMENTS="${PLEAT_AMD_FRAGMENTS}")
  if(PLEAT_RUNTIME)
    pleat_test(amd_kernels_test SOURCES default_kernels_test.cpp LIBRARIES pleat::runtime LABELS emulator)
    string(COMPARE NOTEQUAL "${PLEAT_KERNEL_FILTER}" . filtered)
    target_compile_definitions(amd_kernels_test PRIVATE PLEAT_KERNELS_FILTERED=${filtered})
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
endif()
