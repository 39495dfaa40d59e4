#include "resampling.hpp"

#include <algorithm>

#include "convolution.hpp"

namespace pleat::reference {
namespace {

using std::int64_t;

// For each place along the large input's axis, the element of the small one that it holds.
Shape origins_along(const Axis& axis, PaddingMode mode) {
  Shape repeated;
  for (int64_t i = 0; i < axis.input; ++i) repeated.insert(repeated.end(), axis.upsample, i);
  if (mode == PaddingMode::zeros) return repeated;
  const auto length = std::ssize(repeated);
  Shape padded;
  for (int64_t at = -axis.pad_left; at < length + axis.pad_right; ++at) {
    const int64_t end = std::clamp<int64_t>(at, 0, length - 1);
    padded.push_back(repeated[mode == PaddingMode::replicate ? end
                              : mode == PaddingMode::reflect ? 2 * end - at
                                                             : (at + length) % length]);
  }
  return padded;
}

struct Enlargement {
  Shape lengths;  // Of the small input's axes.
  std::vector<Shape> origins;

  // Indices count in logical order.
  [[nodiscard]] int64_t origin_of(int64_t large) const {
    int64_t small = 0;
    int64_t volume = 1;
    for (std::size_t a = lengths.size(); a-- > 0; volume *= lengths[a]) {
      small += origins[a][large % std::ssize(origins[a])] * volume;
      large /= std::ssize(origins[a]);
    }
    return large * volume + small;
  }

  [[nodiscard]] Shape repeats_of(int64_t small) const {
    Shape all{0};
    int64_t volume = 1;
    for (std::size_t a = lengths.size(); a-- > 0; volume *= std::ssize(origins[a]), small /= lengths[a]) {
      Shape longer;
      for (int64_t place = 0; place < std::ssize(origins[a]); ++place) {
        if (origins[a][place] != small % lengths[a]) continue;
        for (const int64_t inner : all) longer.push_back(place * volume + inner);
      }
      all = std::move(longer);
    }
    for (int64_t& index : all) index += small * volume;
    return all;
  }
};

}  // namespace

Computation define(const Convolution& problem, Direction direction, const Sources& sources, const Fusion& fusion) {
  const bool upsamples = std::ranges::any_of(problem.axes, [](const Axis& axis) { return axis.upsample > 1; });
  if (!upsamples && problem.padding_mode == PaddingMode::zeros)
    return Operation(problem, direction, sources, fusion).computation();

  Convolution plain = problem;
  Enlargement enlargement;
  for (Axis& axis : plain.axes) {
    enlargement.lengths.push_back(axis.input);
    enlargement.origins.push_back(origins_along(axis, problem.padding_mode));
    axis.input = std::ssize(enlargement.origins.back());
    if (problem.padding_mode != PaddingMode::zeros) axis.pad_left = axis.pad_right = 0;
  }
  Sources large = sources;
  large.input = sources.input.replaced_by(
      [enlargement, small = sources.input](int64_t index) { return small[enlargement.origin_of(index)]; });
  Computation computation = Operation(plain, direction, large, fusion).computation();
  computation.adds_taps =
      upsamples && direction <= Direction::data_gradient && bytes_of(operand_number(problem.type)) > 1;
  if (direction != Direction::data_gradient) return computation;

  std::ranges::copy(enlargement.lengths, computation.shape.begin() + 2);
  for (const Axis& axis : problem.axes) computation.reduction_length *= axis.upsample + 1;
  computation.element = [enlargement, of_large = computation.element](int64_t index) {
    Element element;
    for (const int64_t repeat : enlargement.repeats_of(index)) {
      const Sum& share = element.shares.emplace_back(of_large(repeat).sum);
      element.sum = {element.sum.value + share.value, element.sum.squares + share.squares,
                     element.sum.terms + share.terms};
    }
    if (element.shares.size() == 1) element.shares.clear();
    return element;
  };
  return computation;
}

}  // namespace pleat::reference
