// What differs between AMD's GPUs. Each is named, because a family's macro says too little: gfx1250 defines __GFX12__,
// and has another buffer resource.
#pragma once

#include "../../traits.hpp"

#if defined(__gfx900__) || defined(__gfx902__) || defined(__gfx904__) || defined(__gfx906__) || defined(__gfx908__) || \
    defined(__gfx909__) || defined(__gfx90a__) || defined(__gfx90c__) || defined(__gfx940__) || defined(__gfx941__) || \
    defined(__gfx942__) || defined(__gfx950__) || !defined(PLEAT_DEVICE_PASS)
#define PLEAT_GFX 9
#elif defined(__gfx1010__) || defined(__gfx1011__) || defined(__gfx1012__) || defined(__gfx1013__) || \
    defined(__gfx1030__) || defined(__gfx1031__) || defined(__gfx1032__) || defined(__gfx1033__) ||   \
    defined(__gfx1034__) || defined(__gfx1035__) || defined(__gfx1036__)
#define PLEAT_GFX 10
#elif defined(__gfx1100__) || defined(__gfx1101__) || defined(__gfx1102__) || defined(__gfx1103__) || \
    defined(__gfx1150__) || defined(__gfx1151__) || defined(__gfx1152__) || defined(__gfx1153__)
#define PLEAT_GFX 11
#elif defined(__gfx1200__) || defined(__gfx1201__)
#define PLEAT_GFX 12
#else
#error "Pleat does not know this GPU's buffer resources and waits: see utility/arch/amd/target.hpp."
#endif

namespace pleat::detail {

// The last word of a raw buffer's resource.
inline constexpr uint32 raw_buffer_format = PLEAT_GFX == 9 ? 0x00020000 : PLEAT_GFX == 10 ? 0x31014000 : 0x31004000;

// The compiler budgets registers by the waves on one SIMD. Four SIMDs share a block.
PLEAT_HOST_DEVICE constexpr int waves_on_a_simd(int threads) { return ceil_div(threads, PLEAT_GFX == 9 ? 256 : 128); }

#if defined(__gfx942__) || defined(__gfx950__)
PLEAT_DEVICE int chiplet_count() { return 8; }
#else
PLEAT_DEVICE int chiplet_count() { return 1; }
#endif

// gfx942 and gfx950 have the same fp8 instructions, and read their bits differently.
#if defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__)
inline constexpr bool multiplies_fnuz = true;
#else
inline constexpr bool multiplies_fnuz = false;
#endif

// Whether MFMA and v_dot2 take subnormal float16 and bfloat16 for zero. The emulator knows only at run time.
#if defined(__gfx90a__)
inline constexpr bool may_flush_subnormals = true;
#else
inline constexpr bool may_flush_subnormals = false;
#endif
PLEAT_DEVICE bool flushes_subnormals() { return may_flush_subnormals; }

}  // namespace pleat::detail
