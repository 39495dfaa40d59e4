// A kernel of your own from the same parts: 3 x 3 average pooling with stride 2 and padding 1.
#include <pleat/tensor_operation/copy/window.hpp>
#include <pleat/utility/arch/launch.hpp>

#include "support.hpp"

using namespace pleat;

// The mean of each row of a matrix with 9 columns. It has no index arithmetic and no bounds check.
template <class Source, class Target>
struct RowMeans {
  static constexpr int threads = 128;
  Source source;
  Target target;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const int row = block_index() * threads + thread_index();
    const auto taps = Window<ThreadShape<Extents<1, 9>>, Source>(source, {row, 0}, 0).load();
    float sum = 0;
    for (int tap = 0; tap < 9; ++tap) sum += taps[tap];

    Registers<float, ThreadShape<Extents<1>>> mean{};
    mean.set(0, sum / 9);
    Window<ThreadShape<Extents<1>>, Target>(target, {row}, 0).store(mean);
  }
};

int main() {
  const auto input = packed(dim<"n">(2), dim<"c">(5), dim<"h">(9), dim<"w">(9));
  const auto output = packed(dim<"n">(2), dim<"c">(5), dim<"ho">(5), dim<"wo">(5));
  const example::Memory<float> x(input.span()), y(output.span());

  auto windows = tensor(x.data(), input.pad<"h">(1_c, 1_c)
                                      .pad<"w">(1_c, 1_c)
                                      .embed<"h">(term<"ho">(5, 2_c), term<"y">(3_c, 1_c))
                                      .embed<"w">(term<"wo">(5, 2_c), term<"x">(3_c, 1_c))
                                      .merge<"window", "n", "c", "ho", "wo">()
                                      .merge<"tap", "y", "x">());
  auto means = tensor(y.data(), output.merge<"window", "n", "c", "ho", "wo">());
  const RowMeans<decltype(windows), decltype(means)> kernel{windows, means};
  launch(kernel, (means.view.length<"window">() + kernel.threads - 1) / kernel.threads);
  example::wait_for();

  return example::check(2, 5, 5, [&](int n, int c, int ho, int wo) {
    const auto pixel = [&](int, int h, int w, int, int) { return x[input.offset({n, c, h, w})]; };
    return y[output.offset({n, c, ho, wo})] == example::convolution_at(1, 9, 2 * ho, 2 * wo, pixel) / 9;
  });
}
