// A descriptor says where each element of a view lies, or that it is padding.
//
//   auto patches = packed(dim<"n">(n), dim<"c">(64_c), dim<"w">(w))
//                      .pad<"w">(1_c, 1_c)
//                      .embed<"w">(term<"x">(3_c, 1_c), term<"wo">(w, 1_c))
//                      .merge<"gemm_k", "c", "x">()
//                      .merge<"gemm_n", "n", "wo">();
//
// This header is the whole algebra, for the host and the device. Transforms as values are in chain.hpp, and printing
// is in print.hpp.
#pragma once

#include "analysis.hpp"
#include "base.hpp"
#include "coordinate.hpp"
