# Runs arch/amd itself, which the emulator replaces: GPU tests are compiled for AMD GPUs as far as optimised LLVM IR, and
# that IR is then compiled for the host.
find_program(PLEAT_HOST_IR_CLANG clang++-22)
find_path(PLEAT_HOST_IR_HIP hip/hip_runtime_api.h)
find_package(Python3 3.9 COMPONENTS Interpreter)
if(NOT (PLEAT_HOST_IR_CLANG AND PLEAT_HOST_IR_HIP AND Python3_FOUND))
  add_test(NAME HostIr COMMAND ${CMAKE_COMMAND} -E echo "Skipped: it needs clang++-22, HIP's headers and Python.")
  set_tests_properties(HostIr PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

set(source ${CMAKE_CURRENT_SOURCE_DIR}/tests.hip)
set(compile ${PLEAT_HOST_IR_CLANG} -x hip -std=c++20 -nogpulib -nogpuinc -D__HIP_PLATFORM_AMD__
  -I${PROJECT_BINARY_DIR}/include -idirafter ${PLEAT_HOST_IR_HIP} ${source})

add_custom_command(OUTPUT host.o
  COMMAND ${compile} --cuda-host-only -cuid=tests -fPIC -c -o host.o -MD -MF host.d
          -Xclang -fcuda-include-gpubinary -Xclang /dev/null
  DEPENDS ${source} DEPFILE host.d VERBATIM)
add_executable(host_ir_test hip_runtime.cpp intrinsics.cpp host.o)
target_include_directories(host_ir_test SYSTEM PRIVATE ${PLEAT_HOST_IR_HIP})
target_compile_definitions(host_ir_test PRIVATE __HIP_PLATFORM_AMD__)
target_link_libraries(host_ir_test PRIVATE pleat::emulator GTest::gtest_main ${CMAKE_DL_LIBS})
set_target_properties(host_ir_test PROPERTIES ENABLE_EXPORTS ON)

# Runs the tests that are for any GPU, and those whose names end in `On` and the architecture.
function(pleat_host_ir target architecture)
  add_custom_command(OUTPUT ${target}.o
    COMMAND ${compile} --cuda-device-only --offload-arch=${target} -cuid=tests -O2 -S -emit-llvm -o ${target}.ll
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/retarget.py ${target} ${target}.ll ${target}.host.ll
    COMMAND ${PLEAT_HOST_IR_CLANG} -Wno-override-module -fPIC -c ${target}.host.ll -o ${target}.o
    DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/host.o retarget.py BYPRODUCTS ${target}.ll ${target}.host.ll VERBATIM)
  target_sources(host_ir_test PRIVATE ${target}.o)
  add_test(NAME HostIr.${target} COMMAND host_ir_test --gtest_filter=GpuMemory.*:GpuThreads.*:GpuDot.*:*On${architecture})
  set_tests_properties(HostIr.${target} PROPERTIES LABELS amd ENVIRONMENT PLEAT_HOST_IR_TARGET=${target}
    FAIL_REGULAR_EXPRESSION SKIPPED)
endfunction()

pleat_host_ir(gfx906 Gcn5)
pleat_host_ir(gfx908 Cdna1)
pleat_host_ir(gfx90a Cdna2)
pleat_host_ir(gfx942 Cdna3)
pleat_host_ir(gfx1100 Rdna3)
pleat_host_ir(gfx1201 Rdna4)
