// The GPUs that the emulator stands in for, and the instructions that not all of them have.
#pragma once

#include <array>
#include <pleat/utility/arch/host/engine.hpp>
#include <string_view>

namespace pleat::detail::emulation {

// One bit for each target.
enum Targets : unsigned {
  portable = 1U << 0,
  sm_80 = 1U << 1,
  sm_90a = 1U << 2,
  gfx906 = 1U << 3,
  gfx908 = 1U << 4,
  gfx90a = 1U << 5,
  gfx942 = 1U << 6,
  gfx950 = 1U << 7,
  gfx1030 = 1U << 8,
  gfx1100 = 1U << 9,
  gfx1201 = 1U << 10,
  sm_89 = 1U << 11,

  nvidia = sm_80 | sm_89 | sm_90a,
  cdna = gfx908 | gfx90a | gfx942 | gfx950,
  amd = gfx906 | cdna | gfx1030 | gfx1100 | gfx1201,
  any_target = portable | nvidia | amd,
};

struct Target {
  std::string_view name;
  unsigned bits;
  int wave_size;
  int shared_kib;  // For one block.
};

inline constexpr Target unrestricted{"", any_target, 32, 227};
inline constexpr std::array known_targets{
    Target{"portable", portable, 32, 64}, Target{"sm_80", sm_80, 32, 163},    Target{"sm_89", sm_89, 32, 99},
    Target{"sm_90a", sm_90a, 32, 227},    Target{"gfx906", gfx906, 64, 64},   Target{"gfx908", gfx908, 64, 64},
    Target{"gfx90a", gfx90a, 64, 64},     Target{"gfx942", gfx942, 64, 64},   Target{"gfx950", gfx950, 64, 160},
    Target{"gfx1030", gfx1030, 32, 64},   Target{"gfx1100", gfx1100, 32, 64}, Target{"gfx1201", gfx1201, 32, 64},
};

// Throws invalid_argument for an unknown name.
const Target& find_target(std::string_view name);

enum class Family {
  named_barrier,
  cp_async,
  mbarrier,
  proxy_fence,
  tma_load,
  tma_load_im2col,
  setmaxnreg,
  ldmatrix,
  stmatrix,
  mma,
  wgmma,
  lds_load,
  mfma,
  wmma,
  dot,
};

struct Instruction {
  const char* name;
  unsigned targets;
  Family family;
  Operand operand = {};
  int per_lane = 0;  // Elements of an operand, where instructions differ by that.
};

inline constexpr std::array instructions{
    Instruction{"bar.sync", nvidia, Family::named_barrier},
    Instruction{"cp.async", nvidia, Family::cp_async},
    Instruction{"mbarrier", sm_90a, Family::mbarrier},
    Instruction{"fence.proxy.async", sm_90a, Family::proxy_fence},
    Instruction{"tma.load.tiled", sm_90a, Family::tma_load},
    Instruction{"tma.load.im2col", sm_90a, Family::tma_load_im2col},
    Instruction{"setmaxnreg", sm_90a, Family::setmaxnreg},
    Instruction{"ldmatrix", nvidia, Family::ldmatrix},
    Instruction{"stmatrix", sm_90a, Family::stmatrix},
    Instruction{"mma.m16n8k16.f16", nvidia, Family::mma, Operand::float16},
    Instruction{"mma.m16n8k16.bf16", nvidia, Family::mma, Operand::bfloat16},
    Instruction{"mma.m16n8k8.tf32", nvidia, Family::mma, Operand::tfloat32},
    Instruction{"mma.m16n8k32.s8", nvidia, Family::mma, Operand::int8},
    Instruction{"mma.m16n8k32.e4m3", sm_89 | sm_90a, Family::mma, Operand::e4m3},
    Instruction{"mma.m16n8k32.e5m2", sm_89 | sm_90a, Family::mma, Operand::e5m2},
    Instruction{"wgmma.f16", sm_90a, Family::wgmma, Operand::float16},
    Instruction{"wgmma.bf16", sm_90a, Family::wgmma, Operand::bfloat16},
    Instruction{"wgmma.tf32", sm_90a, Family::wgmma, Operand::tfloat32},
    Instruction{"wgmma.e4m3", sm_90a, Family::wgmma, Operand::e4m3},
    Instruction{"wgmma.e5m2", sm_90a, Family::wgmma, Operand::e5m2},
    Instruction{"buffer_load_dwordx4 lds", gfx950, Family::lds_load},
    Instruction{"v_mfma_f32_16x16x4_f32", cdna, Family::mfma, Operand::float32, 1},
    Instruction{"v_mfma_f32_16x16x16_f16", cdna, Family::mfma, Operand::float16, 4},
    Instruction{"v_mfma_f32_16x16x8_bf16", gfx908 | gfx90a, Family::mfma, Operand::bfloat16, 2},
    Instruction{"v_mfma_f32_16x16x16_bf16", gfx90a | gfx942 | gfx950, Family::mfma, Operand::bfloat16, 4},
    Instruction{"v_mfma_f32_16x16x32_f16", gfx950, Family::mfma, Operand::float16, 8},
    Instruction{"v_mfma_f32_16x16x32_bf16", gfx950, Family::mfma, Operand::bfloat16, 8},
    Instruction{"v_mfma_i32_16x16x16_i8", gfx908 | gfx90a, Family::mfma, Operand::int8, 4},
    Instruction{"v_mfma_i32_16x16x32_i8", gfx942 | gfx950, Family::mfma, Operand::int8, 8},
    Instruction{"v_mfma_i32_16x16x64_i8", gfx950, Family::mfma, Operand::int8, 16},
    Instruction{"v_mfma_f32_16x16x32_fp8_fp8 (FNUZ)", gfx942, Family::mfma, Operand::e4m3fnuz, 8},
    Instruction{"v_mfma_f32_16x16x32_bf8_bf8 (FNUZ)", gfx942, Family::mfma, Operand::e5m2fnuz, 8},
    Instruction{"v_mfma_f32_16x16x32_fp8_fp8 (OCP)", gfx950, Family::mfma, Operand::e4m3, 8},
    Instruction{"v_mfma_f32_16x16x32_bf8_bf8 (OCP)", gfx950, Family::mfma, Operand::e5m2, 8},
    Instruction{"v_wmma_f32_16x16x16_f16 (RDNA3)", gfx1100, Family::wmma, Operand::float16, 16},
    Instruction{"v_wmma_f32_16x16x16_bf16 (RDNA3)", gfx1100, Family::wmma, Operand::bfloat16, 16},
    Instruction{"v_wmma_i32_16x16x16_iu8 (RDNA3)", gfx1100, Family::wmma, Operand::int8, 16},
    Instruction{"v_wmma_f32_16x16x16_f16 (RDNA4)", gfx1201, Family::wmma, Operand::float16, 8},
    Instruction{"v_wmma_f32_16x16x16_bf16 (RDNA4)", gfx1201, Family::wmma, Operand::bfloat16, 8},
    Instruction{"v_wmma_i32_16x16x16_iu8 (RDNA4)", gfx1201, Family::wmma, Operand::int8, 8},
    Instruction{"v_wmma_f32_16x16x16_fp8_fp8", gfx1201, Family::wmma, Operand::e4m3, 8},
    Instruction{"v_wmma_f32_16x16x16_bf8_bf8", gfx1201, Family::wmma, Operand::e5m2, 8},
    Instruction{"v_dot2_f32_f16", amd, Family::dot, Operand::float16},
    Instruction{"v_dot4_i32_i8", amd, Family::dot, Operand::int8},
};

using InstructionCounts = std::array<int64, instructions.size()>;

[[noreturn]] void reject_instruction();

// Every lane asks at every instruction, so this is a table and not a search.
inline const Instruction& find_instruction(Family family, Operand operand = {}, int per_lane = 0) {
  constexpr int most_per_lane = 16;
  constexpr auto key = [](Family f, Operand o, int lane_elements) {
    return (static_cast<int>(f) * (static_cast<int>(Operand::int8) + 1) + static_cast<int>(o)) * (most_per_lane + 1) +
           lane_elements;
  };
  static constexpr auto table = [&] {
    std::array<const Instruction*, key(Family::dot, Operand::int8, most_per_lane) + 1> entries{};
    for (const Instruction& entry : instructions) entries[key(entry.family, entry.operand, entry.per_lane)] = &entry;
    return entries;
  }();
  const Instruction* const found = per_lane <= most_per_lane ? table[key(family, operand, per_lane)] : nullptr;
  if (found == nullptr) reject_instruction();
  return *found;
}

}  // namespace pleat::detail::emulation
