// A padded, strided convolution on each of AMD's atoms. It runs on the emulator, as LLVM IR on the host, and on a GPU.
#include <pleat/tensor_operation/atom/dot.hpp>
#include <pleat/tensor_operation/atom/mfma.hpp>
#include <pleat/tensor_operation/atom/wmma.hpp>
#include <pleat/tensor_operation/kernel/tiled_gemm.hpp>
#include <pleat/tensor_operation/pipeline/deep.hpp>

#include "../primitives/harness.hpp"

namespace pleat::test {
namespace {

constexpr int images = 3, channels = 48, side = 9, filters = 40, taps = 3, stride = 2, outputs = 5;

template <class T>
std::vector<Accumulator<T>> convolve_plainly(const std::vector<T>& input, const std::vector<T>& filter) {
  std::vector<T> patches;
  for (int pixel = 0; pixel < images * outputs * outputs; ++pixel) {
    for (int i = 0; i < taps * taps * channels; ++i) {
      const int h = pixel / outputs % outputs * stride + i / channels / taps - 1;
      const int w = pixel % outputs * stride + i / channels % taps - 1;
      const bool inside = h >= 0 && h < side && w >= 0 && w < side;
      patches.push_back(inside ? input[((pixel / outputs / outputs * side + h) * side + w) * channels + i % channels]
                               : T{});
    }
  }
  return multiply_rows(patches, filter, taps * taps * channels,
                       std::vector<Accumulator<T>>(images * outputs * outputs * filters));
}

template <class T>
std::vector<T> scaled(std::vector<T> values, float factor) {
  for (T& value : values) value = convert<T>(convert<float>(value) * factor);
  return values;
}

// One program holds every atom, and each GPU's code only those that it has.
template <Name Gpu, class Kernel>
struct OnlyOn : Kernel {
  using Kernel::Kernel;
  PLEAT_DEVICE void operator()(char* shared) const {
    if constexpr (compiling_for(Gpu.text)) Kernel::operator()(shared);
  }
};

template <Name Gpu, class Atom, GemmWarps Warps, int DepthBytes = 64,
          template <class, GemmConfig, class, class> class Loop = Buffered>
void expect_convolution(float input_unit = 1, float filter_unit = 1) {
  using T = typename Atom::Operand;
  const auto input = scaled(small_integers<T>(images * side * side * channels, 1), input_unit);
  const auto filter = scaled(small_integers<T>(filters * taps * taps * channels, 2), filter_unit);
  const DeviceArray<T> device_input(input);
  const DeviceArray<T> device_filter(filter);
  const DeviceArray<Accumulator<T>> output(images * outputs * outputs * filters, 12345);

  const auto c = multiple_of<16>(channels);
  const auto patches = packed(dim<"n">(images), dim<"h">(side), dim<"w">(side), dim<"c">(c))
                           .pad<"h">(1_c, 1_c)
                           .pad<"w">(1_c, 1_c)
                           .embed<"h">(term<"h">(outputs, stride), term<"y">(taps, 1_c))
                           .embed<"w">(term<"w">(outputs, stride), term<"x">(taps, 1_c))
                           .merge<"pixel", "n", "h", "w">()
                           .merge<"reduction", "y", "x", "c">();
  const auto problem =
      gemm(tensor(device_input.data(), patches),
           tensor(device_filter.data(), packed(dim<"k">(filters), dim<"reduction">(taps * taps * c))),
           tensor(output.data(), packed(dim<"pixel">(patches.length<"pixel">()), dim<"k">(multiple_of<8>(filters)))));
  constexpr GemmConfig config{.tile = {64, 32, DepthBytes / sizeof(T)}, .warps = Warps};
  const OnlyOn<Gpu, detail::TiledGemm<Atom, config, detail::Plain<decltype(problem)>, Loop>> kernel(problem, 16);
  launch(kernel, kernel.blocks());
  EXPECT_EQ(output.read(), convolve_plainly(input, filter));
}

PRIMITIVE_TEST(Convolution, MultipliesAndAddsOnGcn5) {
  RUN_ON("gfx906");
  expect_convolution<"gfx906", Dot<float>, GemmWarps{2, 2}>();
}

PRIMITIVE_TEST(Convolution, KeepsSubnormalsOnCdna2) {
  RUN_ON("gfx90a");
  for (const float other : {1.F, 1024.F}) {
    expect_convolution<"gfx90a", Mfma<float16>, GemmWarps{2, 1}>(0x1p-24F, other);
  }
  for (const float unit : {0x1p-133F, 0x1p-126F}) {
    expect_convolution<"gfx90a", Mfma<bfloat16, 8>, GemmWarps{2, 1}>(0x1p100F, unit);
  }
  expect_convolution<"gfx90a", Dot<float16>, GemmWarps{2, 2}>(0x1p-24F, 0x1p-17F);
}

PRIMITIVE_TEST(Convolution, UsesMfmaOnCdna3) {
  RUN_ON("gfx942");
  expect_convolution<"gfx942", Mfma<float16>, GemmWarps{2, 1}>();
}

PRIMITIVE_TEST(Convolution, TakesTheDeepPipelineOnCdna3) {
  RUN_ON("gfx942");
  expect_convolution<"gfx942", Mfma<float16>, GemmWarps{2, 1}, 128, Deep>();
}

PRIMITIVE_TEST(Convolution, LoadsStraightIntoTheLdsOnCdna4) {
  RUN_ON("gfx950");
  expect_convolution<"gfx950", Mfma<bfloat16, 32>, GemmWarps{2, 1}, 128, Deep>();
}

// Each thread copies a run of 8 whose step only the launch knows, or zeros if it lies beyond the rows.
template <class View>
struct CopyRuns {
  static_assert(detail::static_analysis<View>.rigid_run(1, 8) == 8);
  static constexpr int threads = 64;
  Tensor<int32, View> source;
  int32* copy;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    using Shape = CopyShape<Extents<64, 8>, Extents<1, 8>, decltype(detail::lanes_along<0, 64, 64>())>;
    const auto values = Window<Shape, Tensor<int32, View>>(source, {0, 0}, thread_index()).load();
    for (int i = 0; i < 8; ++i) copy[thread_index() * 8 + i] = values[i];
  }
};

PRIMITIVE_TEST(Memory, TakesRunsInEitherDirection) {
  RUN_ON(any_amd_gpu);
  constexpr int rows = 50;
  const DeviceArray<int32> source(counting<int32>(2 * 8 * rows, 0));
  for (const int step : {1, -1}) {
    const int first = step > 0 ? 0 : 7;
    const auto view = packed(dim<"block">(2), dim<"c">(8_c), dim<"row">(rows))
                          .embed<"c">(first, term<"c">(8_c, step))
                          .merge<"c", "block", "c">()
                          .reorder<"row", "c">();
    const DeviceArray<int32> copy(64 * 8, -1);
    launch(CopyRuns<detail::Plain<decltype(view)>>{tensor(source.data(), view), copy.data()}, 1);
    std::vector<int32> expected(std::size_t{64} * 8);
    for (int i = 0; i < rows * 8; ++i) expected[i] = (first + i % 8 * step) * rows + i / 8;
    EXPECT_EQ(copy.read(), expected);
  }
}

PRIMITIVE_TEST(Convolution, UsesWmmaOnRdna3) {
  RUN_ON("gfx1100");
  expect_convolution<"gfx1100", Rdna3Wmma<bfloat16>, GemmWarps{2, 2}>();
}

PRIMITIVE_TEST(Convolution, UsesWmmaOnRdna4) {
  RUN_ON("gfx1201");
  expect_convolution<"gfx1201", Rdna4Wmma<int8>, GemmWarps{2, 2}>();
}

}  // namespace
}  // namespace pleat::test
