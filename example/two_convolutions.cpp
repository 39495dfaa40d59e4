// Two 3 x 3 convolutions with a ReLU between them, in one kernel. The image between them stays in shared memory.
#include <algorithm>
#include <pleat/tensor_operation/block/product.hpp>
#include <vector>

#include "atom.hpp"
#include "support.hpp"

using namespace pleat;

// (pixel, k) under a 3 x 3 filter with no padding. It serves global and shared memory alike.
template <class View>
PLEAT_HOST_DEVICE constexpr auto patches(const View& image) {
  return image.template embed<"h">(term<"h">(image.template length<"h">() - 2_c, 1_c), term<"y">(3_c, 1_c))
      .template embed<"w">(term<"w">(image.template length<"w">() - 2_c, 1_c), term<"x">(3_c, 1_c))
      .template merge<"pixel", "h", "w">()
      .template merge<"k", "y", "x", "c">();
}

// Squares of Side pixels that lie 6 apart, one for each block. Those of the input overlap.
template <class View, class Side>
constexpr auto squares(const View& image, Side side) {
  return image.template embed<"h">(term<"down">(2_c, 6_c), term<"h">(side, 1_c))
      .template embed<"w">(term<"across">(2_c, 6_c), term<"w">(side, 1_c))
      .template merge<"block", "n", "down", "across">();
}

struct Relu {
  PLEAT_DEVICE float operator()(float sum) const { return sum < 0 ? 0 : sum; }
};

using Product = BlockProduct<example::Atom, GemmConfig{.tile = {64, 32, 32}}>;
using Middle = decltype(packed(dim<"h">(8_c), dim<"w">(8_c), dim<"c">(32_c)));

// A block makes 8 by 8 pixels from 10 by 10, and then 6 by 6 from those.
template <class Input, class First, class Second, class Output>
struct TwoConvolutions {
  static constexpr int threads = Product::threads;
  static constexpr int shared_bytes = Product::shared_bytes + Middle{}.span() * sizeof(float16);
  Input input;
  First first_filter;
  Second second_filter;
  Output output;

  PLEAT_DEVICE void operator()(char* shared) const {
    const auto own = [](const auto& all) { return all.seen_as(all.view.template freeze<"block">(block_index())); };
    auto* const middle = reinterpret_cast<float16*>(shared + Product::shared_bytes);

    Product first(shared, {0, 0});
    first.accumulate(own(input), first_filter);
    first.store(shared_tensor(middle, Middle{}.merge<"pixel", "h", "w">()), fuse(Relu{}));

    Product second(shared, {0, 0});
    second.accumulate(shared_tensor(middle, patches(Middle{})), second_filter);
    second.store(own(output));
  }
};

int main() {
  constexpr auto input = packed(dim<"n">(2_c), dim<"h">(16_c), dim<"w">(16_c), dim<"c">(32_c));
  constexpr auto filter = packed(dim<"f">(32_c), dim<"y">(3_c), dim<"x">(3_c), dim<"c">(32_c));
  constexpr auto output = packed(dim<"n">(2_c), dim<"h">(12_c), dim<"w">(12_c), dim<"c">(32_c));
  const example::Memory<float16> x(input.span()), f(filter.span()), g(filter.span());
  const example::Memory<float> y(output.span());

  constexpr auto rows = filter.merge<"k", "y", "x", "c">();
  example::run<TwoConvolutions>(8, tensor(x.data(), patches(squares(input, 10_c))), tensor(f.data(), rows),
                                tensor(g.data(), rows),
                                tensor(y.data(), squares(output, 6_c).merge<"pixel", "h", "w">()));

  // A padded convolution is the same away from the border.
  const auto convolved = [&](const auto& image, const auto& weights, int n, int k, int ho, int wo) {
    return example::convolution_at(32, 16, ho, wo, [&](int c, int h, int w, int r, int s) {
      return image[input.offset({n, h, w, c})] * weights[filter.offset({k, r, s, c})];
    });
  };
  std::vector<float> between(input.span());
  for (int i = 0; i < input.span(); ++i) {
    const auto at = input.merge<"all", "n", "h", "w", "c">().base_index({i});
    between[i] = std::max(convolved(x, f, at[0], at[3], at[1], at[2]), 0.F);
  }
  return example::check(2, 32, 12, [&](int n, int k, int h, int w) {
    return y[output.offset({n, h, w, k})] == convolved(between, g, n, k, h + 2, w + 2);
  });
}
