// The emulator faults on any access that is misaligned or outside its tensor, so each test checks those too.
#include <gtest/gtest.h>

#include <array>
#include <pleat/tensor_operation/copy/copy.hpp>
#include <vector>

#include "../primitives/lambda_kernel.hpp"

namespace pleat::test {
namespace {

constexpr float untouched = -1;

template <class T, class View>
struct Matrix {
  explicit Matrix(const View& any_view) : view(any_view), memory(view.span(), convert<T>(untouched)) {}

  // Every number type holds these.
  static Matrix counting(const View& view) {
    Matrix matrix(view);
    for (int i = 0; i < view.span(); ++i) matrix.memory[i] = convert<T>(static_cast<float>(i % 127 + 1));
    return matrix;
  }

  [[nodiscard]] float at(int row, int column) const {
    return view.valid({row, column}) ? convert<float>(memory[view.offset({row, column})]) : 0;
  }
  [[nodiscard]] Tensor<const T, View> source() const { return tensor(memory.data(), view); }
  Tensor<T, View> target() { return tensor(memory.data(), view); }

  View view;
  std::vector<T> memory;
};

template <class T>
auto counting(const auto& view) {
  return Matrix<T, detail::Plain<decltype(view)>>::counting(view);
}
template <class T>
auto blank(const auto& view) {
  return Matrix<T, detail::Plain<decltype(view)>>(view);
}

// Each valid element of the target holds the source's, and the rest of its memory is as it was.
void expect_copied(const auto& from, const auto& to) {
  std::vector<float> expected(to.memory.size(), untouched);
  for (int row = 0; row < to.view.lengths()[0]; ++row) {
    for (int column = 0; column < to.view.lengths()[1]; ++column) {
      if (to.view.valid({row, column})) expected[to.view.offset({row, column})] = from.at(row, column);
    }
  }
  for (std::size_t i = 0; i < expected.size(); ++i)
    ASSERT_EQ(convert<float>(to.memory[i]), expected[i]) << "offset " << i;
}

// 32 threads take a 16 x 32 tile, each in patches of 2 x 4.
constexpr auto threads = packed(dim<"row">(8_c), dim<"column">(4_c)).merge<"thread", "row", "column">();
using Shape = CopyShape<Extents<16, 32>, Extents<2, 4>, decltype(threads)>;
using Tall = CopyShape<Extents<32, 32>, Extents<4, 4>, decltype(threads)>;

template <class AnyShape, class From, class To>
using CopyOf = BlockCopy<AnyShape, decltype(std::declval<From>().source()), decltype(std::declval<To>().target())>;

// One pair of windows snakes over the target, so they move both ways.
template <class AnyShape = Shape, class From, class To>
void expect_snake_copies(const From& from, To to) {
  const int rows = AnyShape::count(0) * 8;
  const auto source = from.source();
  const auto target = to.target();
  const auto lengths = to.view.lengths();
  run_threads<AnyShape::threads>([=](int* /*shared*/, int /*thread*/) {
    CopyOf<AnyShape, From, To> copy(source, {0, 0}, target, {0, 0});
    for (int row = 0, across = 32; row < lengths[0]; row += rows, across = -across) {
      for (int column = 32; column < lengths[1]; column += 32) {
        copy.run();
        copy.source.template move<1>(across);
        copy.target.template move<1>(across);
      }
      copy.run();
      copy.source.template move<0>(rows);
      copy.target.template move<0>(rows);
    }
  });
  expect_copied(from, to);
}

auto matrix(auto rows, auto columns) { return packed(dim<"row">(rows), dim<"column">(columns)); }
auto like(const auto& view) { return matrix(view.lengths()[0], view.lengths()[1]); }

auto patches(auto channels, int stride, int dilation) {
  const int outputs = (9 + 3 - 2 * dilation - 1) / stride + 1;
  return packed(dim<"n">(5), dim<"w">(9), dim<"c">(channels))
      .template pad<"w">(1, 2)
      .template embed<"w">(term<"wo">(outputs, stride), term<"x">(3_c, dilation))
      .template merge<"row", "n", "wo">()
      .template merge<"column", "x", "c">();
}

TEST(Copy, ClipsTilesThatOverhang) {
  for (const auto& [rows, columns] : {std::pair{1, 1}, {16, 32}, {17, 33}, {45, 95}}) {
    expect_snake_copies(counting<float>(matrix(rows, columns)), blank<float>(matrix(rows, columns)));
  }
}

TEST(Copy, ReadsPaddingAndOverhangAsZero) {
  const auto padded = matrix(20, multiple_of<4>(36)).pad<"row">(3, 1).pad<"column">(4_c, 8_c);
  expect_snake_copies(counting<float>(padded), blank<float>(matrix(40, 70)));
}

TEST(Copy, NeverWritesPadding) {
  // Without its check, a write to padding would land on the memory around the slice.
  const auto inner = matrix(40, 64_c).slice<"row">(8, 20).slice<"column">(12_c, 36_c);
  expect_snake_copies(counting<float>(matrix(40, 70)), blank<float>(inner.pad<"row">(3, 1).pad<"column">(4_c, 8_c)));
}

TEST(Copy, GathersAConvolutionsPatches) {
  for (const auto& [stride, dilation] : {std::pair{1, 1}, {2, 1}, {1, 3}, {3, 2}}) {
    const auto odd = patches(23, stride, dilation);
    expect_snake_copies(counting<float>(odd), blank<float>(like(odd)));
    const auto round = patches(multiple_of<4>(28), stride, dilation);
    expect_snake_copies(counting<float>(round), blank<float>(like(round)));
  }
}

TEST(Copy, ReadsReversedBroadcastAndSwizzledViews) {
  const auto reversed =
      matrix(21, 40_c).embed<"row">(20, term<"row">(21, -1_c)).embed<"column">(39, term<"column">(40, -1));
  expect_snake_copies(counting<float>(reversed), blank<float>(like(reversed)));
  const auto repeated = packed(dim<"row">(21)).broadcast<"column">(40);
  expect_snake_copies(counting<float>(repeated), blank<float>(like(repeated)));
  const auto swizzled = matrix(21, 48_c).swizzle<"row", "column">(4_c, 4_c);
  expect_snake_copies(counting<float>(swizzled), blank<float>(like(swizzled)));
}

TEST(Copy, TakesWideIndices) {
  expect_snake_copies(counting<float>(patches(int64{23}, 2, 1)), blank<float>(matrix(25, 69)));
}

TEST(Copy, UsesTheWidestVectorsThatTypesAllow) {
  const auto width_of = []<class T>(T /*element*/, auto view) {
    return Window<Shape, Tensor<T, decltype(view)>>::width;
  };
  EXPECT_EQ(width_of(float{}, matrix(8, 16_c)), 4);
  EXPECT_EQ(width_of(float{}, matrix(8, multiple_of<2>(16))), 2);
  EXPECT_EQ(width_of(float{}, matrix(8, 16)), 1);
  EXPECT_EQ(width_of(float{}, matrix(8, 16_c).pad<"column">(2_c, 2_c)), 2);
  EXPECT_EQ(width_of(int8{}, matrix(8, 16_c)), 4);  // The patch is no wider.
  EXPECT_EQ(width_of(float{}, patches(multiple_of<4>(28), 1, 1)), 4);
}

TEST(Copy, TransposesWithVectorsOnBothSides) {
  const auto from = counting<float16>(matrix(36, multiple_of<4>(44)));
  const auto to = blank<float16>(packed(dim<"column">(44), dim<"row">(multiple_of<4>(36))).reorder<"row", "column">());
  using Copy = CopyOf<Tall, decltype(from), detail::Plain<decltype(to)>>;
  static_assert(decltype(Copy::source)::along == 1 && decltype(Copy::source)::width == 4);
  static_assert(decltype(Copy::target)::along == 0 && decltype(Copy::target)::width == 4);
  expect_snake_copies<Tall>(from, to);
}

TEST(Copy, Converts) {
  const auto view = matrix(19, multiple_of<4>(36));
  expect_snake_copies(counting<float>(view), blank<float16>(view));
  expect_snake_copies(counting<float16>(view), blank<bfloat16>(view));
  expect_snake_copies(counting<int8>(view), blank<float>(view));
}

TEST(Copy, RoundsToNearestEven) {
  auto from = blank<float>(matrix(1_c, 4_c));
  from.memory = {257, 259, 257.5F, -259};
  auto to = blank<bfloat16>(from.view);
  run_threads<1>([source = from.source(), target = to.target()](int* /*shared*/, int /*thread*/) {
    ThreadCopy<Extents<1, 4>, decltype(source), decltype(target)>(source, {0, 0}, target, {0, 0}).run();
  });
  EXPECT_EQ((std::array{to.at(0, 0), to.at(0, 1), to.at(0, 2), to.at(0, 3)}),
            (std::array{256.F, 260.F, 258.F, -260.F}));
}

TEST(Copy, UsesAWidthFoundAtRunTime) {
  const auto from = counting<float>(patches(8, 1, 1));
  auto to = blank<float>(matrix(16, 24));
  ASSERT_EQ(vector_width<"column">(from.view, 4), 4);
  run_threads<Shape::threads>([source = from.source(), target = to.target()](int* /*shared*/, int thread) {
    const Window<Shape, decltype(source), 1, 4> wide(source, {0, 0}, thread);
    Window<Shape, decltype(target)>(target, {0, 0}, thread).store(wide.load());
  });
  expect_copied(from, to);
}

TEST(Copy, HoldsItsValuesBetweenLoadAndStore) {
  const auto original = counting<float>(matrix(16, 32_c));
  auto from = original;
  auto to = blank<float>(from.view);
  run_threads<Shape::threads>([source = from.target(), target = to.target()](int* /*shared*/, int thread) {
    BlockCopy<Shape, decltype(source), decltype(target)> copy(source, {0, 0}, target, {0, 0});
    copy.load();
    sync_block();
    if (thread == 0) {
      EXPECT_EQ(std::count(target.data, target.data + 512, untouched), 512);
      std::fill_n(source.data, 512, 0);
    }
    sync_block();
    copy.store();
  });
  expect_copied(original, to);
}

TEST(Copy, PassesThroughSwizzledSharedMemory) {
  const auto from = counting<float>(patches(multiple_of<4>(8), 1, 1));
  auto to = blank<float>(matrix(30, 27));
  run_threads<Shape::threads>([source = from.source(), target = to.target()](int* shared, int /*thread*/) {
    auto tile =
        shared_tensor(reinterpret_cast<float16*>(shared), matrix(32_c, 32_c).swizzle<"row", "column">(8_c, 4_c));
    BlockCopy<Tall, decltype(source), decltype(tile)>(source, {0, 0}, tile, {0, 0}).run();
    sync_block();
    // Another shape, so that threads read what others wrote.
    for (const int row : {0, 16})
      BlockCopy<Shape, decltype(tile), decltype(target)>(tile, {row, 0}, target, {row, 0}).run();
  });
  expect_copied(from, to);
}

TEST(Copy, TakesAnyRank) {
  const auto cube = packed(dim<"a">(3), dim<"b">(2), dim<"c">(5));
  const auto from = counting<float>(cube);
  auto to = blank<float>(packed(dim<"c">(5), dim<"a">(3), dim<"b">(2)).reorder<"a", "b", "c">());
  run_threads<2>([source = from.source(), target = to.target()](int* /*shared*/, int thread) {
    const Array<int, 3> origin{2 * thread, 0, 0};
    ThreadCopy<Extents<2, 2, 8>, decltype(source), decltype(target)>(source, origin, target, origin).run();
  });
  for (int i = 0; i < 30; ++i) EXPECT_EQ(to.memory[i % 5 * 6 + i / 5], from.memory[i]) << i;
}

TEST(Window, ReadsPaddingAndItsOverhangAsAFill) {
  const auto from = counting<float16>(packed(dim<"row">(10_c), dim<"column">(16_c)).pad<"column">(4_c, 0_c));
  auto to = blank<float16>(packed(dim<"row">(16_c), dim<"column">(32_c)));
  const auto source = from.source();
  const auto target = to.target();
  run_threads<Shape::threads>([=](int* /*shared*/, int thread) {
    const auto values =
        Window<Shape, detail::Plain<decltype(source)>>(source, {0, 0}, thread).load_or(convert<float16>(-7.F));
    Window<Shape, detail::Plain<decltype(target)>>(target, {0, 0}, thread).store(values);
  });
  for (int row = 0; row < 16; ++row) {
    for (int column = 0; column < 32; ++column)
      EXPECT_EQ(to.at(row, column), from.view.valid({row, column}) ? from.at(row, column) : -7) << row << " " << column;
  }
}

}  // namespace
}  // namespace pleat::test
