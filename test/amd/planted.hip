// Kernels for audit_test.py. Each but the first breaks one rule, and the last all of a budget.
#include <pleat/utility/arch/hints.hpp>

using namespace pleat;

#define KERNEL extern "C" __attribute__((global)) void

template <class Step>
PLEAT_DEVICE void sum(Buffer<float> values, Step step) {
  float total = 0;
  PLEAT_NO_UNROLL
  for (int i = thread_index(); i < values.size; i += 64) total += step(i);
  values.data[thread_index()] = total;
}

KERNEL clean(Buffer<float> values) {
  sum(values, [&](int i) { return global_load<1>(values, i, true)[0]; });
}

KERNEL scratch(Buffer<float> values) {
  float table[1024]{};
  sum(values, [&](int i) { return table[i * i % 1024] += global_load<1>(values, i, true)[0]; });
}

KERNEL division(Buffer<float> values) {
  sum(values, [&](int i) { return global_load<1>(values, values.size / (i + 1), true)[0]; });
}

KERNEL global_pointer(Buffer<float> values) {
  sum(values, [&](int i) { return values.data[i]; });
}

KERNEL resource_for_each_lane(Buffer<float> values) {
  sum(values, [&](int i) { return global_load<1>(Buffer<float>{values.data + i, 1}, 0, true)[0]; });
}

// The write before the loop is waited for. Only the way round the loop has no wait.
KERNEL race(Buffer<float> values) {
  const auto write = [&](float value) {
    asm volatile("ds_write_b32 %0, %1" : : "v"(4 * thread_index()), "v"(value) : "memory");
  };
  write(0);
  detail::await_lds();
  sum(values, [&](int i) {
    asm volatile("s_barrier");
    const float value = global_load<1>(values, i, true)[0];
    write(value);
    return value;
  });
}

KERNEL dot_product(Buffer<float16> values, float* out) {
  const auto pair = global_load<2>(values, 2 * thread_index(), true);
  out[thread_index()] = detail::dot(0.F, pair, pair);
}

// The rest pass for kernels of the library, by their symbols.
struct GemmTile {
  int m, n, k;
};
struct GemmConfig {
  GemmTile tile;
  int warps_m, warps_n, stages, min_blocks;
};
struct Promise {
  int role, rank;
};
template <class T>
struct Mfma;
template <class T>
struct LibraryTensors;
struct ChannelVectors;
struct Buffered;
struct Deep;
template <class Atom, class Feed, class Loop>
struct Tiled;
template <class Tensors, class Algorithm, GemmConfig, Promise>
struct Recipe;
template <class AnyRecipe>
struct Instance;

enum Mistake { no_barrier, early_wait, too_many_instructions, too_much_lds, over_budget };

template <class Kernel, Mistake Planted>
__attribute__((global, amdgpu_flat_work_group_size(256, 256))) void entry(Buffer<float16> in, Array<float, 4>* out) {
  Array<float, 4> sums{};
  Vector<float16, 4> operand{};
  int offset = thread_index();
  __attribute__((shared)) float16 lds[Planted == too_much_lds ? 30000 : 1024];
  PLEAT_NO_UNROLL
  for (int step = 0; step < in.size; ++step) {
    if (Planted != no_barrier) sync_block();
    const auto next = global_load<4>(in, offset, true);
    if (Planted == early_wait) operand = detail::used_from_here(next);
    detail::keep_order();
    for (int i = 0; i < 8; ++i) detail::mfma(sums, operand, operand);
    for (int i = 0; i < (Planted == too_many_instructions ? 16 : 1); ++i) offset = offset * offset >> 1;
    if (Planted == too_much_lds) sums = detail::used_from_here(sums);
    if (Planted == over_budget) asm volatile("v_mov_b32 %0, %0" : "+v"(sums[0]));
    detail::keep_order();
    operand = detail::used_from_here(next);
    if (Planted >= too_much_lds) {
      shared_store(lds + 4 * thread_index(), operand);
      sync_block();
      for (int i = 0; i < 2; ++i) operand.words[i] = shared_load<8>(lds + 8 * (offset + 99 * i)).words[i];
    }
  }
  out[thread_index()] = sums;
}

template <GemmTile Tile, class Loop = Buffered, int Rank = 3>
using Listed = Instance<Recipe<LibraryTensors<float16>, Tiled<Mfma<float16>, ChannelVectors, Loop>,
                               GemmConfig{Tile, 1, 1, 2, 2}, Promise{0, Rank}>>;
template __attribute__((global)) void entry<Listed<{32, 128, 32}>, no_barrier>(Buffer<float16>, Array<float, 4>*);
template __attribute__((global)) void entry<Listed<{64, 128, 32}>, early_wait>(Buffer<float16>, Array<float, 4>*);
template __attribute__((global)) void entry<Listed<{128, 128, 32}>, too_many_instructions>(Buffer<float16>,
                                                                                           Array<float, 4>*);
template __attribute__((global)) void entry<Listed<{16, 128, 32}>, too_much_lds>(Buffer<float16>, Array<float, 4>*);
template __attribute__((global)) void entry<Listed<{256, 256, 64}, Deep, 2>, over_budget>(Buffer<float16>,
                                                                                          Array<float, 4>*);
