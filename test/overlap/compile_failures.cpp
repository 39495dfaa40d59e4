// Each case must fail to compile, with one error that holds the quoted words, in at most 35 lines.
#include <pleat/tensor_operation/kernel/launch_checks.hpp>
#include <pleat/tensor_operation/view/convolution.hpp>

using namespace pleat;

void misuse(float* data) {
  [[maybe_unused]] const auto add = [](float sum, float extra) { return sum + extra; };
  const auto image = tensor(data, packed(dim<"n">(2_c), dim<"c">(16_c), dim<"w">(8_c)));
  const auto filter = tensor(data, packed(dim<"k">(16_c), dim<"c">(16_c), dim<"w">(1_c)));
  [[maybe_unused]] const auto matrix = tensor(data, packed(dim<"m">(4_c), dim<"n">(4_c)));
  const auto convolution = convolve(slide<"w">());
#if defined(SHORT_BIAS)  // "must have the result's lengths"
  static_cast<void>(convolution.forward(image, filter, image, fuse(add, tensor(data, packed(dim<"c">(8_c))))));
#elif defined(RESIDUAL_WITH_TOO_FEW_IMAGES)   // "must have the result's lengths"
  const auto residual = image.seen_as(image.view.slice<"n">(0_c, 1_c));
  static_cast<void>(convolution.forward(image, filter, image, fuse(add, residual)));
#elif defined(GRADIENT_THAT_OVERLAPS_ITSELF)  // "must not overlap itself"
  const auto gradient = tensor(data, strided(term<"n">(2_c, 999_c), term<"c">(16_c, 7_c), term<"w">(8_c, 1_c)));
  detail::require_sound_correlation(convolution.data_gradient(image, filter, gradient));
#elif defined(PRODUCT_WITH_TWO_DEPTHS)        // "must have the same k"
  detail::require_consistent(gemm(matrix, tensor(data, packed(dim<"n">(4_c), dim<"k">(5_c))), matrix));
#else
  static_cast<void>(convolution.forward(image, filter, image));
#endif
}
