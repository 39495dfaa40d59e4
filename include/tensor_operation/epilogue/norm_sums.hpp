// Takes the gradient of activation(scale * x + shift) back through the activation, which makes it g. A norm's backward
// pass needs each column's sums of g and of g * x.
#pragma once

#include "../algorithm/algorithm.hpp"
#include "../scheduler/numbering.hpp"
#include "column_cache.hpp"
#include "staged_store.hpp"

namespace pleat::detail {

// gate.settled<T>(use) calls use(functor), and functor(gradient, argument) is g, rounded to T.
template <class T, class Gate>
struct Norm {
  static constexpr auto view_of(int64 images, int64 channels) {
    return packed(dim<"n">(static_cast<int>(images)), dim<"c">(static_cast<int>(channels)));
  }

  Gate gate;
  Tensor<const float, decltype(view_of(1, 1))> scale;
  const float* shift = nullptr;  // It lies as the scale does.
  const T* input = nullptr;      // x, which lies as the result does.

  PLEAT_HOST_DEVICE void bind(const Pointers& pointers) {
    point(input, pointers.norm_input);
    scale.data = pointers.norm_scale;
    shift = pointers.norm_shift;
  }
};

template <class Epilogue>
inline constexpr bool has_norm = requires(Epilogue epilogue) { epilogue.norm; };

// Of a slab of 64 rows, among 128 threads. Each thread has eight columns in a few rows.
template <class T, int Columns>
struct NormSums {
  static constexpr int threads = 128;
  static constexpr int shared_bytes = threads * 16 * sizeof(float);
  // Each 32 threads take 16 rows.
  using Shape = StoreShape<16, Columns, 32, 1, 8>;
  using Values = Registers<T, Shape, 1, 8>;

  // Of a thread's columns in one image.
  using Numbers = Array<MultiplyAdd, 8>;

  struct Total {
    int which;  // 0 for g, 1 for g * x, and more for a thread that has none.
    int column;
    float sum;
  };

  [[nodiscard]] PLEAT_DEVICE static int top_of(int thread) { return 16 * divide(thread, 32_c); }

  // Within those 16 rows.
  [[nodiscard]] PLEAT_DEVICE static Array<int, 2> first_of(int thread) {
    return Shape::first(Array<int, 2>{}, thread & 31, Iota<2>{});
  }

  // Turns the gradients into g. counts() says of one of the 16 rows whether it does. The others are left as they are.
  template <class Gate, class Counts>
  PLEAT_DEVICE void add(const Gate& gate, const Numbers& numbers, Values& gradients, const Values& inputs, int thread,
                        const Counts& counts) {
    gate.template settled<T>([&](const auto& functor) PLEAT_INLINED {
      PLEAT_UNROLL
      for (int row = 0; row < Shape::count(0); ++row) {
        if (!counts(first_of(thread)[0] + Shape::template distance<0>(row))) continue;
        Vector<float, 8> gated{};
        PLEAT_UNROLL
        for (int i = 0; i < 8; ++i) {
          const auto x = convert<float>(inputs[8 * row + i]);
          gated.set(i, functor(convert<float>(gradients[8 * row + i]), x * numbers[i].factor + numbers[i].addend));
          sums[i] += gated[i];
          sums[8 + i] += gated[i] * x;
        }
        gradients.vectors[row] = convert<T>(gated);
      }
    });
  }

  // Over all threads, which each get one. sync() is their barrier. Others may use `shared` before and after.
  template <class Sync>
  [[nodiscard]] PLEAT_DEVICE Total total(float* shared, int thread, const Sync& sync) const {
    constexpr Constant<Columns / 8> across;
    constexpr auto places = packed(dim<"which">(2_c), dim<"half">(2_c), dim<"row">(Constant<threads>{} / across),
                                   dim<"octet">(across), dim<"i">(4_c));
    constexpr auto written = places.template merge<"thread", "row", "octet">();
    constexpr auto readers =
        numbering(dim<"which">(Constant<threads / Columns>{}), dim<"half">(2_c), dim<"octet">(across), dim<"i">(4_c));
    sync();
    PLEAT_UNROLL
    for (int four = 0; four < 4; ++four) {
      shared_store(shared + written.offset({four / 2, four % 2, thread, 0}),
                   bit_cast<Vector<float, 16>>(sums).template piece<4>(four));
    }
    sync();
    const auto [which, half, octet, i] = readers.base_index({thread}).items;
    Array<float, 4> some{};
    PLEAT_UNROLL
    for (int row = 0; row < threads / across; ++row)
      some[row % 4] += shared_load<1>(shared + places.offset({which & 1, half, row, octet, i}))[0];
    sync();
    return {which, 8 * octet + 4 * half + i, (some[0] + some[1]) + (some[2] + some[3])};
  }

  // A tally has a column for each mean: first all those of g, and then those of g * x.
  template <class Index>
  PLEAT_DEVICE static void store(const Tallies<Index>& tallies, int part, int slot, int first, const Total& total,
                                 float count) {
    const int columns = tallies.columns() >> 1;
    const int column = first + total.column;
    tallies.store(part, slot, total.which * columns + column, column < columns,
                  total.sum * fast_reciprocal(greater(count, 1.F)), 0);
    tallies.store_count(part, slot, total.which == 0 && column == 0, count);
  }

  Array<float, 16> sums{};
};

}  // namespace pleat::detail
