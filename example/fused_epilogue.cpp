// An epilogue of your own, with two more tensors: a leaky ReLU of the sum times a channel's scale, plus a residual.
#include <pleat/tensor_operation/atom/fma.hpp>
#include <pleat/tensor_operation/kernel/launch_gemm.hpp>
#include <pleat/tensor_operation/view/convolution.hpp>

#include "support.hpp"

struct ScaleAddLeak {
  float slope;

  PLEAT_HOST_DEVICE float operator()(float sum, float scale, float residual) const {
    const float value = sum * scale + residual;
    return value > 0 ? value : slope * value;
  }
};

int main() {
  using namespace pleat;
  const int size = 7;
  const auto image = packed(dim<"n">(2), dim<"h">(size), dim<"w">(size), dim<"c">(12_c));
  constexpr auto filter = packed(dim<"k">(12_c), dim<"h">(3_c), dim<"w">(3_c), dim<"c">(12_c));
  const example::Memory<float> x(image.span()), f(filter.span()), scale(12), y(image.span());

  const ScaleAddLeak functor{.slope = 0.25F};
  const auto epilogue = fuse(functor, tensor(scale.data(), packed(dim<"c">(12_c))), tensor(x.data(), image));
  launch_gemm<Fma<float>, GemmConfig{.tile = {64, 32, 8}}>(
      convolve(slide<"h">(1_c, 1_c), slide<"w">(1_c, 1_c))
          .forward(tensor(x.data(), image), tensor(f.data(), filter), tensor(y.data(), image), epilogue));
  example::wait_for();

  return example::check(2, 12, size, [&](int n, int k, int ho, int wo) {
    const float sum = example::convolution_at(12, size, ho, wo, [&](int c, int h, int w, int r, int s) {
      return x[image.offset({n, h, w, c})] * f[filter.offset({k, r, s, c})];
    });
    const int here = image.offset({n, ho, wo, k});
    return y[here] == functor(sum, scale[k], x[here]);
  });
}
