find_program(PLEAT_nvcc NAMES nvcc HINTS ${CUDAToolkit_BIN_DIR} PATHS /usr/local/cuda/bin)
find_program(PLEAT_rocm_clang NAMES clang++ PATHS /opt/rocm/llvm/bin NO_DEFAULT_PATH)
find_program(PLEAT_debian_clang NAMES clang++-22)
find_file(PLEAT_debian_hip hip/hip_runtime.h PATHS /usr/include NO_DEFAULT_PATH)

# A compiler reads every header but those that hold another back end's instructions. The emulator has both vendors' atoms.
set(for_emulator "arch/host/")
set(for_nvidia "arch/nvidia/")
set(for_amd "arch/amd/")
set(nvidia_parts "mma_sync|wgmma|tma[._]|warpgroup|epilogue/(warp_|carried_)|stage_ring|team_turns")
string(APPEND nvidia_parts "|algorithm/(halo|hopper|stencil)|catalogue/nvidia")
set(amd_parts "atom/(dot|mfma|wmma)|pipeline/(deep|direct_loader)|catalogue/amd")

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*.h*)
function(pleat_header_test name compiler foreign)
  if(NOT compiler)
    pleat_skipped_test(Headers.${name} "This compiler was not found.")
    return()
  endif()
  list(FILTER headers EXCLUDE REGEX "${foreign}")
  list(TRANSFORM headers REPLACE ".+" "#include <pleat/\\0>\n")
  string(JOIN "" includes ${headers})
  file(CONFIGURE OUTPUT ${name}/all_headers.hpp CONTENT "${includes}")
  add_test(NAME Headers.${name} COMMAND ${compiler} -std=c++20 -I${PROJECT_BINARY_DIR}/include -I${name} ${ARGN}
                                        ${CMAKE_CURRENT_SOURCE_DIR}/all_headers.cpp)
  set_tests_properties(Headers.${name} PROPERTIES LABELS slow)
endfunction()

set(strict -fsyntax-only -Wall -Wextra -Werror)
pleat_header_test(gcc ${PLEAT_gcc} "${for_nvidia}|${for_amd}" ${strict})
pleat_header_test(clang ${PLEAT_clang} "${for_nvidia}|${for_amd}" ${strict})
# nvcc spells a type as it first met it, so whether a header compiles may depend on those before it.
foreach(name nvcc nvcc.Reversed)
  pleat_header_test(${name} ${PLEAT_nvcc} "${for_emulator}|${for_amd}|${amd_parts}" --Werror=all-warnings
                    -gencode=arch=compute_90a,code=compute_90a -x cu -c -o ${name}/all_headers.o)
  list(REVERSE headers)
endforeach()
set(not_for_hip "${for_emulator}|${for_nvidia}|${nvidia_parts}")
set(hip ${strict} --offload-arch=gfx942 -x hip)
if(PLEAT_rocm_clang OR NOT PLEAT_debian_hip)
  pleat_header_test(hip ${PLEAT_rocm_clang} "${not_for_hip}" ${hip})
else()
  pleat_header_test(hip ${PLEAT_debian_clang} "${not_for_hip}" ${hip} --rocm-path=/usr -nogpulib -Qunused-arguments
                    -include ${PROJECT_SOURCE_DIR}/cmake/debian_hip/prelude.hpp)
endif()

# Each header includes what it needs. Most of the time would go to the standard headers that error.hpp brings.
if(PLEAT_clang)
  list(FILTER headers EXCLUDE REGEX "${for_nvidia}|${for_amd}")
  file(CONFIGURE OUTPUT standard.hpp CONTENT "#include <stdexcept>\n#include <string>\n")
  list(TRANSFORM headers PREPEND ${PROJECT_SOURCE_DIR}/include/)
  set(clang ${PLEAT_clang} -std=c++20 -x c++-header)
  add_test(NAME Headers.Precompile COMMAND ${clang} -fpch-instantiate-templates standard.hpp -o standard.pch)
  add_test(NAME Headers.EachAlone COMMAND ${clang} -fsyntax-only -include-pch standard.pch ${headers})
  set_tests_properties(Headers.Precompile PROPERTIES FIXTURES_SETUP standard_headers LABELS slow)
  set_tests_properties(Headers.EachAlone PROPERTIES FIXTURES_REQUIRED standard_headers LABELS slow)
else()
  pleat_skipped_test(Headers.EachAlone "clang was not found.")
endif()

if(PLEAT_nvcc)
  add_test(NAME Headers.nvcc.RefusesAKernelWithTwoLayouts
           COMMAND ${PLEAT_nvcc} -std=c++20 -I${PROJECT_BINARY_DIR}/include -c -o nvcc/two_layouts.o
                   ${CMAKE_CURRENT_SOURCE_DIR}/two_layouts.cu)
  set_tests_properties(Headers.nvcc.RefusesAKernelWithTwoLayouts PROPERTIES LABELS slow
                       PASS_REGULAR_EXPRESSION "one size on the host and another on the device")
  add_test(NAME Headers.nvcc.GivesDescriptorsOneLayout
           COMMAND ${PLEAT_nvcc} -std=c++20 -I${PROJECT_BINARY_DIR}/include -ptx -o /dev/stdout
                   ${CMAKE_CURRENT_SOURCE_DIR}/one_layout.cu)
  set_tests_properties(Headers.nvcc.GivesDescriptorsOneLayout PROPERTIES LABELS slow PASS_REGULAR_EXPRESSION
                       "param_0\\[16].*param_0\\[16].*param_0\\[32].*param_0\\[40]")
else()
  pleat_skipped_test(Headers.nvcc.GivesDescriptorsOneLayout "nvcc was not found.")
  pleat_skipped_test(Headers.nvcc.RefusesAKernelWithTwoLayouts "nvcc was not found.")
endif()
