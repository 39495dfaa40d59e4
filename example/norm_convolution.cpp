// GroupNorm and SiLU, then a 3 x 3 convolution, then the statistics for the next GroupNorm. The normalised image is
// never written, and the result is never read back.
#include <pleat/tensor_description/chain.hpp>
#include <pleat/tensor_operation/block/moments.hpp>
#include <pleat/tensor_operation/block/product.hpp>
#include <pleat/tensor_operation/block/reduce.hpp>
#include <vector>

#include "atom.hpp"
#include "support.hpp"

using namespace pleat;

struct NormAndSilu {
  PLEAT_HOST_DEVICE float operator()(float x, float scale, float shift) const {
    const float normal = x * scale + shift;
    return normal / (1 + expf(-normal));
  }
};

constexpr int group_size = 32;
using Product = BlockProduct<example::Atom, GemmConfig{.tile = {64, group_size, 32}}>;

// A block takes one image and one group of filters. Its tensors are matrices with a further dimension, "n".
template <class Blocks, class Input, class Scale, class Shift, class Filter, class Output, class Statistics>
struct NormConvolution {
  static constexpr int threads = Product::threads;
  static constexpr int shared_bytes = Product::shared_bytes;
  Blocks blocks;
  Input input;
  Scale scale;
  Shift shift;
  Filter filter;
  Output output;
  Statistics statistics;

  PLEAT_DEVICE void operator()(char* shared) const {
    const auto block = blocks.base_index({block_index()});
    const auto own = [&](const auto& all) { return all.seen_as(all.view.template freeze<"n">(block[0])); };
    const auto result = own(output);

    Moments moments;
    for (int pixel = 0; pixel < result.view.lengths()[0]; pixel += 64) {
      Product product(shared, {pixel, block[1] * group_size});
      product.accumulate(mapped(NormAndSilu{}, own(input), own(scale), own(shift)), filter);
      product.store(result);
      product.for_each([&](float sum, int m, int n) {
        if (result.view.valid({m, n})) moments = moments + Moments{1, sum};
      });
    }
    moments = block_reduce<threads>(moments, Plus{}, shared);
    if (thread_index() == 0) statistics[block_index()] = moments;
  }
};

int main() {
  constexpr int images = 2, side = 10, channels = 64, groups = channels / group_size;
  constexpr auto image = packed(dim<"n">(2_c), dim<"h">(10_c), dim<"w">(10_c), dim<"c">(64_c));
  constexpr auto filter = packed(dim<"f">(64_c), dim<"y">(3_c), dim<"x">(3_c), dim<"c">(64_c));
  constexpr auto norm = packed(dim<"n">(2_c), dim<"c">(64_c));
  const example::Memory<float16> x(image.span()), f(filter.span());
  const example::Memory<float> y(image.span()), gamma(channels), beta(channels), scale(norm.span()), shift(norm.span());
  const example::Memory<float> room(images * groups * sizeof(Moments) / sizeof(float));
  auto* const statistics = reinterpret_cast<Moments*>(room.data());

  // In a network, the layer before would have left the input's moments, as this one leaves the output's.
  const auto moments_of = [&](const auto& memory, int n, int group) {
    double sum = 0, squares = 0;
    const int count = side * side * group_size;
    for (int i = 0; i < count; ++i) {
      const int pixel = i / group_size;
      const double value = memory[image.offset({n, pixel / side, pixel % side, group * group_size + i % group_size})];
      sum += value;
      squares += value * value;
    }
    return Moments{count, static_cast<float>(sum / count), static_cast<float>(squares - sum * sum / count)};
  };
  for (int n = 0; n < images; ++n) {
    for (int c = 0; c < channels; ++c) {
      const Moments before = moments_of(x, n, c / group_size);
      const int at = norm.offset({n, c});
      scale.data()[at] = gamma[c] / std::sqrt(before.variance() + 1e-5F);
      shift.data()[at] = beta[c] - before.mean * scale[at];
    }
  }

  // One chain makes the patches of the image, and those of the norm's numbers that lie beside them.
  constexpr auto patches = Chain{}
                               .pad<"h">(1_c, 1_c)
                               .pad<"w">(1_c, 1_c)
                               .embed<"h">(term<"h">(10_c, 1_c), term<"y">(3_c, 1_c))
                               .embed<"w">(term<"w">(10_c, 1_c), term<"x">(3_c, 1_c))
                               .merge<"pixel", "h", "w">()
                               .merge<"k", "y", "x", "c">()
                               .reorder<"n", "pixel", "k">();
  constexpr auto norms = patches(norm.broadcast<"h">(10_c).broadcast<"w">(10_c));
  constexpr auto blocks = packed(dim<"n">(2_c), dim<"group">(2_c)).merge<"block", "n", "group">();
  example::run<NormConvolution>(images * groups, blocks, tensor(x.data(), patches(image)), tensor(scale.data(), norms),
                                tensor(shift.data(), norms), tensor(f.data(), filter.merge<"k", "y", "x", "c">()),
                                tensor(y.data(), image.merge<"pixel", "h", "w">()), statistics);

  std::vector<float> activated(image.span());
  for (int i = 0; i < image.span(); ++i) {
    const int at = norm.offset({i / (side * side * channels), i % channels});
    activated[i] = NormAndSilu{}(x[i], scale[at], shift[at]);
  }
  const int wrong_outputs = example::check(images, channels, side, [&](int n, int k, int ho, int wo) {
    float size = 0;
    const float sum = example::convolution_at(channels, side, ho, wo, [&](int c, int h, int w, int r, int s) {
      const float term = activated[image.offset({n, h, w, c})] * f[filter.offset({k, r, s, c})];
      size += std::abs(term);
      return term;
    });
    return std::abs(y[image.offset({n, ho, wo, k})] - sum) <= 0x1p-11F * size;  // Operands are rounded to float16.
  });
  const int wrong_moments = example::check(images, groups, [&](int n, int group) {
    const Moments found = statistics[n * groups + group], expected = moments_of(y, n, group);
    return found.count == expected.count && example::close(found.variance(), expected.variance(), 1e-5) &&
           std::abs(found.mean - expected.mean) <= 1e-5 * std::sqrt(expected.variance());
  });
  return wrong_outputs + wrong_moments;
}
