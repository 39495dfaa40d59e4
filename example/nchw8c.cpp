// A layout that the library has never heard of: channels in blocks of 8, innermost. One merge describes it.
#include <pleat/tensor_operation/atom/fma.hpp>
#include <pleat/tensor_operation/kernel/launch_gemm.hpp>
#include <pleat/tensor_operation/view/convolution.hpp>

#include "support.hpp"

int main() {
  using namespace pleat;
  constexpr auto image = packed(dim<"n">(2_c), dim<"block">(3_c), dim<"h">(6_c), dim<"w">(6_c), dim<"lane">(8_c))
                             .merge<"c", "block", "lane">();
  static_assert(vector_width<"c">(image) == 8);

  constexpr auto filter = packed(dim<"k">(24_c), dim<"h">(3_c), dim<"w">(3_c), dim<"c">(24_c));
  const example::Memory<float> x(image.span()), f(filter.span()), y(image.span());

  launch_gemm<Fma<float>, GemmConfig{.tile = {64, 32, 8}}>(
      convolve(slide<"h">(1_c, 1_c), slide<"w">(1_c, 1_c))
          .forward(tensor(x.data(), image), tensor(f.data(), filter), tensor(y.data(), image)));
  example::wait_for();

  const auto by_hand = [](int n, int c, int h, int w) { return (((n * 3 + c / 8) * 6 + h) * 6 + w) * 8 + c % 8; };
  return example::check(2, 24, 6, [&](int n, int k, int ho, int wo) {
    return y[by_hand(n, k, ho, wo)] == example::convolution_at(24, 6, ho, wo, [&](int c, int h, int w, int r, int s) {
             return x[by_hand(n, c, h, w)] * f[filter.offset({k, r, s, c})];
           });
  });
}
