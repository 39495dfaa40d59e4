// Every compiler reads every header, and instantiates the host's templates that no kernel brings before it.
#include "all_headers.hpp"

#include <sstream>

using namespace pleat;

std::string print_and_draw(int width) {
  const auto view = packed(dim<"c">(4_c), dim<"w">(width))
                        .pad<"w">(1_c, 1_c)
                        .embed<"w">(term<"x">(3_c, 1_c), term<"wo">(width, 1_c))
                        .merge<"k", "c", "x">()
                        .broadcast<"copy">(2);
  std::ostringstream text;
  text << view << to_string(view) << to_svg(view, "Patches") << outline(view).axes.size();
  return text.str();
}

struct Add {
  PLEAT_DEVICE float operator()(float a, float b) const { return a + b; }
};

// The checks alone: their kernels would take each compiler many seconds.
void check_problems(float* data, int batch) {
  const auto image = tensor(data, packed(dim<"n">(batch), dim<"c">(4_c), dim<"w">(8_c)));
  const auto filter = tensor(data, packed(dim<"k">(4_c), dim<"c">(4_c), dim<"w">(1_c)));
  const auto vector = tensor(data, packed(dim<"c">(4_c)));
  const auto convolution = convolve(slide<"w">());
  detail::require_sound_correlation(convolution.forward(image, filter, image, fuse(Add{}, vector)));
  detail::require_sound_correlation(convolution.forward(image, filter, image, fuse(Add{}, image)));
  detail::require_sound_weight_gradient(convolution.weight_gradient(image, image, filter));

  const auto matrices = tensor(data, packed(dim<"batch">(batch), dim<"row">(4_c), dim<"column">(4_c)));
  detail::require_consistent(batched_gemm(matrices, matrices, matrices, fuse(Add{}, matrices)));
  launch_elementwise(elementwise(Add{}, vector, vector, vector));
}
