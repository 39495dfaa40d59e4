// The kinds of GPU whose best kernels differ, and which of them a compiler is making code for.
#pragma once

#include "../array.hpp"

namespace pleat {

// Each stands for the GPUs that have its instructions: sm_89 for every later NVIDIA GPU but Hopper, gfx906 for gfx103x.
enum class Gpu { any, portable, sm_75, sm_80, sm_89, sm_90a, gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1201 };

namespace detail {

inline constexpr Gpu last_gpu = Gpu::gfx1201;

// What a compiler plans for, since it cannot ask: those of a T4, an A100, an RTX 4090, an H100, an MI50 and so on.
constexpr int usual_multiprocessors(Gpu gpu) {
  constexpr int counts[] = {132, 64, 40, 108, 128, 132, 60, 120, 104, 304, 256, 48, 32};
  return counts[static_cast<int>(gpu)];
}

// From __CUDA_ARCH__, which does not show the "a" in sm_90a.
constexpr Gpu nvidia_gpu_numbered(int number) {
  return number >= 890 ? Gpu::sm_89 : number >= 800 ? Gpu::sm_80 : Gpu::sm_75;
}

constexpr Gpu amd_gpu_named(const char* name) {
  struct Family {
    const char* prefix;
    Gpu gpu;
  };
  constexpr Family families[] = {{"gfx906", Gpu::gfx906}, {"gfx103", Gpu::gfx906}, {"gfx908", Gpu::gfx908},
                                 {"gfx90a", Gpu::gfx90a}, {"gfx94", Gpu::gfx942},  {"gfx950", Gpu::gfx950},
                                 {"gfx11", Gpu::gfx1100}, {"gfx120", Gpu::gfx1201}};
  for (const Family& family : families) {
    int i = 0;
    while (family.prefix[i] != '\0' && family.prefix[i] == name[i]) ++i;
    if (family.prefix[i] == '\0') return family.gpu;
  }
  return Gpu::portable;
}

inline namespace PLEAT_BACK_END {

// Of this pass of the compiler. The host's is `any`.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
inline constexpr Gpu compiled_gpu = Gpu::sm_90a;
#elif defined(__CUDA_ARCH__)
inline constexpr Gpu compiled_gpu = nvidia_gpu_numbered(__CUDA_ARCH__);
#elif defined(PLEAT_DEVICE_PASS)
inline constexpr Gpu compiled_gpu = amd_gpu_named(__amdgcn_processor__);
#else
inline constexpr Gpu compiled_gpu = Gpu::any;
#endif

// Whether this pass makes the kernels that were chosen for a GPU. The emulator runs them all.
constexpr bool compiles_for([[maybe_unused]] Gpu gpu) {
#if defined(PLEAT_EMULATED)
  return true;
#else
  return gpu == Gpu::any || gpu == compiled_gpu;
#endif
}

// Whether any pass might. The host's is not told of HIP's targets, nor of the "a" in sm_90a.
constexpr bool may_compile_for(Gpu gpu) {
#if defined(PLEAT_HIP)
  return gpu == Gpu::portable || gpu >= Gpu::gfx906;
#elif defined(__CUDA_ARCH_LIST__)
  constexpr int architectures[] = {__CUDA_ARCH_LIST__};
  for (const int each : architectures) {
    if (gpu == nvidia_gpu_numbered(each) || (gpu == Gpu::sm_90a && each == 900)) return true;
  }
  return false;
#else
  return gpu == Gpu::portable;
#endif
}

// Of this pass, with or without the "a" of sm_90a.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
inline constexpr bool compiling_for_hopper_or_later = true;
#else
inline constexpr bool compiling_for_hopper_or_later = false;
#endif

#if defined(PLEAT_HIP)
inline constexpr bool compiling_for_amd = true;
#else
inline constexpr bool compiling_for_amd = false;
#endif

}  // namespace PLEAT_BACK_END
}  // namespace detail
}  // namespace pleat
