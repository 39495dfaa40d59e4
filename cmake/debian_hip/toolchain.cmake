# HIP from Debian 12's packages, which predate CMake's support for it and the newer GPUs. ROCm needs none of this.
#
#   PLEAT_DEBIAN_HIP   Packages beside libamdhip64-dev      GPUs
#   clang-22           clang-22 clang-tools-22 lld-22       all
#   hipcc              hipcc                                gfx906, gfx908, gfx90a, gfx1030
set(PLEAT_DEBIAN_HIP clang-22 CACHE STRING "The HIP compiler: clang-22 or hipcc")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES PLEAT_DEBIAN_HIP)
set(CMAKE_HIP_COMPILER_ROCM_ROOT ${CMAKE_CURRENT_LIST_DIR})

if(PLEAT_DEBIAN_HIP STREQUAL "clang-22")
  set(CMAKE_HIP_COMPILER clang++-22)
  set(CMAKE_HIP_FLAGS_INIT "--rocm-path=/usr -nogpulib -Qunused-arguments")  # It has no device libraries.
  set(pleat_hip_command "<CMAKE_HIP_COMPILER> -include \"${CMAKE_CURRENT_LIST_DIR}/prelude.hpp\"")
elseif(PLEAT_DEBIAN_HIP STREQUAL "hipcc")
  # CMake refuses hipcc, so it identifies and links with the compiler that hipcc wraps.
  set(CMAKE_HIP_COMPILER clang++-15)
  set(CMAKE_HIP_FLAGS_INIT "--rocm-path=/usr --hip-version=5.2.21153 -Qunused-arguments \
--hip-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode")
  set(pleat_hip_command "/usr/bin/hipcc -isystem \"${CMAKE_CURRENT_LIST_DIR}/hipcc_include\"")
  set(CMAKE_HIP_ARCHITECTURES gfx906 gfx908 gfx90a gfx1030 CACHE STRING "AMD GPUs")
else()
  message(FATAL_ERROR "PLEAT_DEBIAN_HIP is '${PLEAT_DEBIAN_HIP}', but must be clang-22 or hipcc.")
endif()
set(CMAKE_HIP_COMPILE_OBJECT "${pleat_hip_command} <DEFINES> <INCLUDES> <FLAGS> -o <OBJECT> -x hip -c <SOURCE>")
