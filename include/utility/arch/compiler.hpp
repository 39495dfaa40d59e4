// What differs between nvcc, NVRTC, HIP and a plain host compiler.
#pragma once

// Host code that launches kernels goes in the inline namespace PLEAT_BACK_END, so that one program can hold both a
// GPU's version and the emulator's.
#if defined(__HIP__)
#define PLEAT_HIP 1
#define PLEAT_BACK_END on_hip
#elif defined(__CUDACC__)
#define PLEAT_CUDA 1
#define PLEAT_BACK_END on_cuda
#else
#define PLEAT_EMULATED 1
#define PLEAT_BACK_END on_emulator
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define PLEAT_DEVICE_PASS 1
#endif

// Run-time compilers have no standard library and no host code.
#if !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__)
#define PLEAT_HOSTED 1
#endif

// Forced inlining keeps descriptors in registers. On the host it would only cost compile time.
// The compiled library leaves it to nvcc 13, which inlines all of its kernels anyway, and takes less time so.
#if defined(PLEAT_CUDA) && defined(PLEAT_LEAVE_INLINING) && __CUDACC_VER_MAJOR__ == 13
#define PLEAT_DEVICE __device__ inline
#define PLEAT_HOST_DEVICE __host__ __device__ inline
#elif defined(PLEAT_CUDA)
#define PLEAT_DEVICE __device__ __forceinline__
#if defined(PLEAT_DEVICE_PASS)
#define PLEAT_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define PLEAT_HOST_DEVICE __host__ __device__ inline
#endif
#elif defined(PLEAT_HIP)
#define PLEAT_DEVICE __attribute__((device, always_inline)) inline
#define PLEAT_HOST_DEVICE __attribute__((host, device, always_inline)) inline
#else
#define PLEAT_DEVICE inline
#define PLEAT_HOST_DEVICE inline
#endif

// Goes before a template for both sides that the host may give a function of its own. nvcc would refuse the call.
#if defined(PLEAT_CUDA) && defined(PLEAT_HOSTED) && !defined(__clang__)
#define PLEAT_CALLS_ITS_CALLER _Pragma("nv_exec_check_disable")
#else
#define PLEAT_CALLS_ITS_CALLER
#endif

// For a lambda or a long function that the compiler might leave as a call, with what it captures in memory.
#if defined(PLEAT_HIP) || defined(PLEAT_DEVICE_PASS)
#define PLEAT_INLINED __attribute__((always_inline))
#else
#define PLEAT_INLINED
#endif

// Only a GPU needs loops unrolled, to keep arrays in registers. The emulator compiles faster without.
#if defined(PLEAT_DEVICE_PASS)
#define PLEAT_UNROLL _Pragma("unroll")
#define PLEAT_NO_UNROLL _Pragma("unroll 1")
#else
#define PLEAT_UNROLL
#define PLEAT_NO_UNROLL
#endif

// Only in a base class whose members are all empty, or for the one member of a struct that a Tuple holds, if it has no
// padding at its end. nvcc lays any other out differently on the device and on the host.
#define PLEAT_NO_STORAGE [[no_unique_address]]
