// nchw.cpp's convolution with the batch innermost. Only the three descriptors differ, and the loads become vectors
// along the batch.
#include <pleat/tensor_operation/prepare.hpp>

#include "support.hpp"

int main() {
  using namespace pleat;
  constexpr auto input = packed(dim<"c">(16_c), dim<"h">(6_c), dim<"w">(6_c), dim<"n">(8_c));
  constexpr auto filter = packed(dim<"c">(16_c), dim<"h">(3_c), dim<"w">(3_c), dim<"k">(32_c));
  constexpr auto output = packed(dim<"c">(32_c), dim<"h">(6_c), dim<"w">(6_c), dim<"n">(8_c));
  const example::Memory<float16> x(input.span()), f(filter.span()), y(output.span());

  constexpr auto convolution = convolve(slide<"h">(/*stride=*/1_c, /*pad=*/1_c), slide<"w">(1_c, 1_c));
  const Prepared plan =
      prepare(convolution.forward(tensor(x.data(), input), tensor(f.data(), filter), tensor(y.data(), output)));
  const example::Memory<int8> workspace(plan.workspace_bytes());
  plan.run(workspace.data());
  example::wait_for();

  return example::check(8, 32, 6, [&](int n, int k, int ho, int wo) {
    return y[output.offset({k, ho, wo, n})] ==
           example::convolution_at(16, 6, ho, wo, [&](int c, int h, int w, int r, int s) {
             return x[input.offset({c, h, w, n})] * f[filter.offset({c, r, s, k})];
           });
  });
}
