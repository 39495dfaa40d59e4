// 3 x 3 max pooling with stride 2 and padding 1. The view does the pooling, and the kernel only reduces rows.
#include <algorithm>
#include <pleat/tensor_operation/block/reduce.hpp>
#include <pleat/tensor_operation/copy/window.hpp>

#include "support.hpp"

using namespace pleat;

// The greatest of each row of a matrix with 9 columns. It has no index arithmetic and no bounds check.
template <class Source, class Target>
struct RowMaxima {
  static constexpr int threads = 128;
  Source source;
  Target target;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const int row = block_index() * threads + thread_index();
    const auto taps = Window<ThreadShape<Extents<1, 9>>, Source>(source, {row, 0}, 0).load_or(-INFINITY);

    Registers<float, ThreadShape<Extents<1>>> greatest{};
    greatest.set(0, taps[0]);
    for (int tap = 1; tap < 9; ++tap) greatest.set(0, Maximum{}(greatest[0], taps[tap]));
    Window<ThreadShape<Extents<1>>, Target>(target, {row}, 0).store(greatest);
  }
};

int main() {
  const auto input = packed(dim<"n">(2), dim<"c">(5), dim<"h">(9), dim<"w">(9));
  const auto output = packed(dim<"n">(2), dim<"c">(5), dim<"ho">(5), dim<"wo">(5));
  const example::Memory<float> x(input.span()), y(output.span());
  for (int i = 0; i < input.span(); ++i) x.data()[i] -= 3;  // Padding that read as zero would now win.

  const auto windows = input.pad<"h">(1_c, 1_c)
                           .pad<"w">(1_c, 1_c)
                           .embed<"h">(term<"ho">(5, 2_c), term<"y">(3_c, 1_c))
                           .embed<"w">(term<"wo">(5, 2_c), term<"x">(3_c, 1_c))
                           .merge<"window", "n", "c", "ho", "wo">()
                           .merge<"tap", "y", "x">();
  example::run<RowMaxima>((windows.length<"window">() + 127) / 128, tensor(x.data(), windows),
                          tensor(y.data(), output.merge<"window", "n", "c", "ho", "wo">()));

  return example::check(2, 5, 5, [&](int n, int c, int ho, int wo) {
    float greatest = -INFINITY;
    for (int h = std::max(2 * ho - 1, 0); h < std::min(2 * ho + 2, 9); ++h) {
      for (int w = std::max(2 * wo - 1, 0); w < std::min(2 * wo + 2, 9); ++w)
        greatest = std::max(greatest, x[input.offset({n, c, h, w})]);
    }
    return y[output.offset({n, c, ho, wo})] == greatest;
  });
}
