#include "tolerance.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace pleat::reference {
namespace {

constexpr double roundoff = 0x1p-24;  // fp32's

bool fits_fp32(double value) { return round_to(Number::fp32, value) == value; }

}  // namespace

Tolerance::Tolerance(const Computation& computation)
    : integer_(computation.type == DataType::int8), fusion_(computation.fusion), result_(computation.result_number()) {
  const Sources& sources = computation.sources;
  const auto all_follow = [&](Pattern pattern) {
    return std::ranges::all_of(std::array{&sources.input, &sources.filter, &sources.output_gradient},
                               [&](const Source* s) { return !s->stored() && s->generator().pattern == pattern; });
  };
  if (all_follow(Pattern::exact)) terms_ = Terms::exact;
  if (all_follow(Pattern::random)) terms_ = Terms::random;

  if (detail::is_fp8(computation.type)) {
    // NVIDIA's tensor cores cut each term of a run of 128 to 2^-13 of the run's partial sum. At worst that is 2^-6 of
    // the run's magnitudes. Random terms' cuts cancel, and leave a deviation of about 2^-13 of the root of their
    // squares. Runs are added in fp32, so neither grows with the length of the sum.
    truncating_passes_ = 1;
    product_error_ = terms_ == Terms::random ? 0x1p-9 : 0x1.1p-6;
  } else if (computation.type != DataType::fp32) {
    truncating_passes_ = 1;
  } else if (computation.math == Math::tf32) {
    truncating_passes_ = 1;
    product_error_ = 0x1p-9;  // Each operand may be cut to 11 bits.
  } else if (computation.math == Math::tf32x3) {
    truncating_passes_ = 3;
    product_error_ = 0x3p-20;  // Both low parts are cut, and their product is left out.
  }
  const Number usual = output_number(computation.type, computation.result_type);
  const double last_place = usual == Number::fp16 ? 0x1p-10 : usual == Number::bf16 ? 0x1p-7 : 0x1p-22;
  if (computation.adds_taps) product_error_ += last_place;
  if (!computation.prologue) return;
  // A mapped element may be rounded the other way. Only these activations keep small integers as they are.
  product_error_ += last_place;
  const Activation activation = *computation.prologue;
  if (activation == Activation::none || activation == Activation::relu || activation == Activation::relu6) return;
  if (terms_ == Terms::exact) terms_ = Terms::unknown;
  operand_error_ = 12 * 0x1p-20;  // See of_element(). The patterns' mapped elements are at most 6, and the others 2.
}

double Tolerance::of_sum(const Sum& sum) const {
  if (integer_ || terms_ == Terms::exact) return 0;
  const auto terms = static_cast<double>(sum.terms);

  // A user's data may be constant or sorted, so that errors add up. Only the worst case holds for it.
  if (terms_ == Terms::unknown) {
    const double magnitudes = std::sqrt(terms * sum.squares);
    return (product_error_ + terms * roundoff * (1 + truncating_passes_)) * magnitudes + terms * 0x1p-126 +
           std::sqrt(terms) * operand_error_;
  }

  // Random terms make the partial sums a random walk that ends at the sum, in any order. Each part below is about six
  // standard deviations of its error.
  const double walk = std::abs(sum.value) + 2 * std::sqrt(sum.squares);
  const double operands = product_error_ * 0.75 * walk + std::sqrt(terms) * operand_error_;
  const double rounding = 2 * roundoff * std::sqrt(terms) * walk * (1 + truncating_passes_);
  // A tensor core cuts its accumulator towards zero at each step, so these errors add up instead of cancelling. A step
  // takes at least eight terms, except in short sums, which kernels pad with zeros.
  const double steps = truncating_passes_ * std::min(terms, 512 + terms / 8);
  return operands + rounding + steps * roundoff * walk;
}

double Tolerance::of_element(const Element& element) const {
  if (integer_) return 0;
  double error = std::abs(element.scale) * of_sum(element.sum);

  const double scaled = element.scale * element.sum.value;
  const bool epilogue_is_exact = error == 0 && fits_fp32(scaled) && fits_fp32(element.residual) &&
                                 fits_fp32(scaled + element.residual) && fits_fp32(scaled + element.bias) &&
                                 fits_fp32(element.residual + element.bias) && fits_fp32(element.value());
  if (!epilogue_is_exact) {
    error += 3 * roundoff * (std::abs(scaled) + std::abs(element.residual) + std::abs(element.bias));
  }
  for (const Sum& share : element.shares) {
    const double margin = of_sum(share);
    error += std::max(round_to(result_, share.value + margin) - share.value,
                      share.value - round_to(result_, share.value - margin));
  }

  const Activation activation = fusion_.activation;
  const double size = std::abs(element.value());
  if (activation == Activation::leaky_relu) {
    const bool exact = error == 0 && fits_fp32(activate(fusion_, element.value()));
    return exact ? 0 : std::max(std::abs(fusion_.slope), 1.F) * (error + roundoff * size);
  }
  if (activation == Activation::none || activation == Activation::relu || activation == Activation::relu6 ||
      activation == Activation::clamp)
    return error;
  // The others are a factor in 0..1, which a GPU's fast exponential gives to 2^-20, and all but the sigmoid multiply x
  // by it.
  const double slope = activation == Activation::hardswish ? 1.5 : 1.13;
  return slope * error + 0x1p-20 * (activation == Activation::sigmoid ? 1 : size);
}

}  // namespace pleat::reference
