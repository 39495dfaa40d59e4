// Descriptors on the host: an NCHW image as the matrix that convolution multiplies.
#include <iostream>
#include <pleat/tensor_description/descriptor.hpp>
#include <pleat/tensor_description/print.hpp>

int main() {
  using namespace pleat;
  constexpr auto patches = packed(dim<"n">(8_c), dim<"c">(64_c), dim<"h">(56_c), dim<"w">(56_c))
                               .pad<"h">(1_c, 1_c)
                               .pad<"w">(1_c, 1_c)
                               .embed<"h">(term<"y">(3_c, 1_c), term<"ho">(56_c, 1_c))
                               .embed<"w">(term<"x">(3_c, 1_c), term<"wo">(56_c, 1_c))
                               .merge<"gemm_k", "c", "y", "x">()
                               .merge<"gemm_n", "n", "ho", "wo">();
  static_assert(!patches.valid({0, 0}));        // The first pixel's first tap is padding,
  static_assert(patches.offset({0, 8}) == 57);  // and its ninth is the pixel at (1, 1).

  std::cout << patches << '\n';

  // A coordinate walks down the reduction without dividing.
  Coordinate at(patches, {0, 0});
  const auto next_tap = at.step({0, 1});
  int taps = 0;
  for (int k = 0; k < patches.length<"gemm_k">(); ++k, at += next_tap) taps += at.valid() ? 1 : 0;
  std::cout << "A corner's sum has " << taps << " terms.\n";
  return taps == 64 * 2 * 2 ? 0 : 1;
}
