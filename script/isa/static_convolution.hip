// For the audit: a kernel of the templates, whose every length is a constant.
#include <pleat/tensor_operation/prepare.hpp>

using namespace pleat;

Prepared prepare_nchw(const float16* input, const float16* filter, float16* output) {
  constexpr auto images = packed(dim<"n">(384_c), dim<"c">(256_c), dim<"h">(14_c), dim<"w">(14_c));
  constexpr auto filters = packed(dim<"k">(256_c), dim<"c">(256_c), dim<"h">(3_c), dim<"w">(3_c));
  constexpr auto convolution = convolve(slide<"h">(1_c, 1_c), slide<"w">(1_c, 1_c));
  return prepare<Preferences{.gpu = Gpu::gfx942}>(
      convolution.forward(tensor(input, images), tensor(filter, filters), tensor(output, images)));
}
