// A warpgroup's asynchronous matrix product (sm_90a). Four consecutive warps call each of these together.
#pragma once

#include "../../array.hpp"
#include "../../element.hpp"
#include "memory.hpp"

namespace pleat::detail {

// Names an operand in shared memory under the 128-byte swizzle. Its lines have 128 bytes; `group_bytes` lie between
// groups of 8 lines. In an MN-major operand, `panel_bytes` lie between panels of 64 rows.
PLEAT_DEVICE uint64 wgmma_operand(const void* shared, int panel_bytes, int group_bytes) {
  const uint32 low = shared_address(shared) >> 4 | static_cast<uint32>(panel_bytes >> 4) << 16;
  const uint32 high = static_cast<uint32>(group_bytes >> 4) | 1U << 30;
  return uint64{high} << 32 | low;
}

// The same layout, further on in shared memory.
PLEAT_DEVICE uint64 wgmma_advanced(uint64 operand, int bytes) { return operand + (bytes >> 4); }

// Comes before the first wgmma of a batch.
PLEAT_DEVICE void wgmma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
PLEAT_DEVICE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

// Waits for all batches but the newest Pending. Until then their operands and sums are in use.
template <int Pending>
PLEAT_DEVICE void wgmma_await() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// Keeps the compiler from moving uses of the sums across a wgmma_await.
template <int N>
PLEAT_DEVICE void pin_registers(Array<float, N>& sums) {
  PLEAT_UNROLL
  for (int i = 0; i < N; ++i) asm volatile("" : "+f"(sums[i])::"memory");
}

// A copy that stays in its branch. The compiler would turn branches of plain copies into one indexed load.
PLEAT_DEVICE float copy_register(float value) {
  float copy;
  asm volatile("mov.f32 %0, %1;" : "=f"(copy) : "f"(value));
  return copy;
}

// clang-format off
#define PLEAT_SUMS_8 "%0, %1, %2, %3, %4, %5, %6, %7"
#define PLEAT_SUMS_16 PLEAT_SUMS_8 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define PLEAT_SUMS_32 PLEAT_SUMS_16 \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define PLEAT_SUMS_48 PLEAT_SUMS_32 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"
#define PLEAT_SUMS_64 PLEAT_SUMS_48 \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define PLEAT_SUMS_80 PLEAT_SUMS_64 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"
#define PLEAT_SUMS_96 PLEAT_SUMS_80 \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define PLEAT_SUMS_112 PLEAT_SUMS_96 \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111"
#define PLEAT_SUMS_128 PLEAT_SUMS_112 \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define PLEAT_BIND_4(i) \
  "+f"(sums.items[i]), "+f"(sums.items[(i) + 1]), "+f"(sums.items[(i) + 2]), "+f"(sums.items[(i) + 3])
#define PLEAT_BIND_16(i) PLEAT_BIND_4(i), PLEAT_BIND_4((i) + 4), PLEAT_BIND_4((i) + 8), PLEAT_BIND_4((i) + 12)
#define PLEAT_BIND_32(i) PLEAT_BIND_16(i), PLEAT_BIND_16((i) + 16)
#define PLEAT_BIND_64 PLEAT_BIND_32(0), PLEAT_BIND_32(32)
#define PLEAT_ISSUE(instruction, registers, a_b, add, modifiers, ...)                         \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, " add ", 0; wgmma.mma_async.sync.aligned."     \
               instruction " {" registers "}, " a_b ", p, 1, 1" modifiers "; }"               \
               : __VA_ARGS__                                                                  \
               : "l"(a), "l"(b), "r"(int{accumulate}), "n"(int{AMnMajor}), "n"(int{BMnMajor}))
#define PLEAT_WGMMA(shape, registers, a_b, add, majors, ...)                                  \
  if constexpr (same<T, float16>) {                                                           \
    PLEAT_ISSUE(shape "k16.f32.f16.f16", registers, a_b, add, majors, __VA_ARGS__);           \
  } else if constexpr (same<T, bfloat16>) {                                                   \
    PLEAT_ISSUE(shape "k16.f32.bf16.bf16", registers, a_b, add, majors, __VA_ARGS__);         \
  } else if constexpr (same<T, float8_e4m3>) {                                                \
    PLEAT_ISSUE(shape "k32.f32.e4m3.e4m3", registers, a_b, add, "", __VA_ARGS__);             \
  } else if constexpr (same<T, float8_e5m2>) {                                                \
    PLEAT_ISSUE(shape "k32.f32.e5m2.e5m2", registers, a_b, add, "", __VA_ARGS__);             \
  } else {                                                                                    \
    static_assert(same<T, tfloat32>, "wgmma does not multiply this type.");                   \
    PLEAT_ISSUE(shape "k8.f32.tf32.tf32", registers, a_b, add, "", __VA_ARGS__);              \
  }

// sums (64 by N) = a (64 rows) times b (N rows) over 32 bytes of the reduction, plus the old sums if `accumulate`.
// With fp8 operands, sums keep only 14 bits.
template <class T, int N, bool AMnMajor, bool BMnMajor>
PLEAT_DEVICE void wgmma(Array<float, N / 2>& sums, uint64 a, uint64 b, bool accumulate) {
  static_assert(N == 16 || (N % 32 == 0 && N <= 256), "A warpgroup's tile is 16 wide, or a multiple of 32 up to 256.");
  static_assert(sizeof(T) == 2 || (!AMnMajor && !BMnMajor), "tf32 and fp8 operands are K-major.");
  if constexpr (N == 16) {
    PLEAT_WGMMA("m64n16", PLEAT_SUMS_8, "%8, %9", "%10", ", %11, %12", PLEAT_BIND_4(0), PLEAT_BIND_4(4))
  } else if constexpr (N == 32) {
    PLEAT_WGMMA("m64n32", PLEAT_SUMS_16, "%16, %17", "%18", ", %19, %20", PLEAT_BIND_16(0))
  } else if constexpr (N == 64) {
    PLEAT_WGMMA("m64n64", PLEAT_SUMS_32, "%32, %33", "%34", ", %35, %36", PLEAT_BIND_32(0))
  } else if constexpr (N == 96) {
    PLEAT_WGMMA("m64n96", PLEAT_SUMS_48, "%48, %49", "%50", ", %51, %52", PLEAT_BIND_32(0), PLEAT_BIND_16(32))
  } else if constexpr (N == 128) {
    PLEAT_WGMMA("m64n128", PLEAT_SUMS_64, "%64, %65", "%66", ", %67, %68", PLEAT_BIND_64)
  } else if constexpr (N == 160) {
    PLEAT_WGMMA("m64n160", PLEAT_SUMS_80, "%80, %81", "%82", ", %83, %84", PLEAT_BIND_64, PLEAT_BIND_16(64))
  } else if constexpr (N == 192) {
    PLEAT_WGMMA("m64n192", PLEAT_SUMS_96, "%96, %97", "%98", ", %99, %100", PLEAT_BIND_64, PLEAT_BIND_32(64))
  } else if constexpr (N == 224) {
    PLEAT_WGMMA("m64n224", PLEAT_SUMS_112, "%112, %113", "%114", ", %115, %116",
                PLEAT_BIND_64, PLEAT_BIND_32(64), PLEAT_BIND_16(96))
  } else if constexpr (N == 256) {
    PLEAT_WGMMA("m64n256", PLEAT_SUMS_128, "%128, %129", "%130", ", %131, %132",
                PLEAT_BIND_64, PLEAT_BIND_32(64), PLEAT_BIND_32(96))
  }
}
// clang-format on

#undef PLEAT_WGMMA
#undef PLEAT_ISSUE
#undef PLEAT_BIND_64
#undef PLEAT_BIND_32
#undef PLEAT_BIND_16
#undef PLEAT_BIND_4
#undef PLEAT_SUMS_128
#undef PLEAT_SUMS_112
#undef PLEAT_SUMS_96
#undef PLEAT_SUMS_80
#undef PLEAT_SUMS_64
#undef PLEAT_SUMS_48
#undef PLEAT_SUMS_32
#undef PLEAT_SUMS_16
#undef PLEAT_SUMS_8

// Warpgroups trade registers: one lowers its count a thread so that another can raise its own.
template <int Registers>
PLEAT_DEVICE void lower_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}
template <int Registers>
PLEAT_DEVICE void raise_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

}  // namespace pleat::detail
