# What a build for the Python package chooses unless it is told otherwise. pyproject.toml has the fixed settings.
if(NOT DEFINED PLEAT_GPU)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(PLEAT_GPU cuda CACHE STRING "")
  else()
    message(WARNING "nvcc was not found, so this package will run only CPU tensors. To change that, put nvcc on the "
                    "PATH, or pass -Ccmake.define.PLEAT_GPU=hip to pip.")
  endif()
endif()

if(NOT DEFINED PLEAT_EMULATOR AND PLEAT_GPU MATCHES "cuda|hip")
  set(Boost_USE_STATIC_LIBS ON)
  find_package(Boost QUIET CONFIG COMPONENTS context)
  if(NOT Boost_FOUND)
    message(WARNING "Boost.Context was not found, so this package will run only GPU tensors.")
    set(PLEAT_EMULATOR OFF CACHE BOOL "")
  endif()
endif()

# PyTorch has no int8 convolution, and its CPU tensors take only the portable kernels.
set(PLEAT_KERNEL_FILTER "^(gpu_.*|emulator_portable)_(float|b?float16|tfloat32)$" CACHE STRING "")
