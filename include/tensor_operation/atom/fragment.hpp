// What atoms have in common. An atom is the smallest matrix product that a group of threads makes together.
#pragma once

#include "../../utility/arch/primitives.hpp"
#include "../../utility/convert.hpp"
#include "../../utility/member.hpp"
#include "../copy/tensor.hpp"
#include "../kernel/config.hpp"

namespace pleat::concepts {

PLEAT_MEMBER_CONCEPT(tile);
PLEAT_MEMBER_CONCEPT(load_a);
PLEAT_MEMBER_CONCEPT(load_b);
PLEAT_MEMBER_CONCEPT(multiply);
PLEAT_MEMBER_CONCEPT(c_layout);

// An atom may also have a `name`, and a FirstTry: see pipeline/first_try.hpp. An LdsReader may have admit(vector),
// which changes values on their way into the LDS.
template <class A>
concept Atom = requires {
  typename A::Operand;  // In shared memory.
  typename A::Sum;
  A::m;
  A::n;
  A::k;
  A::lanes;
  A::reads(Along::k);      // Whether it can read a tile that is contiguous along this dimension.
  requires has_tile<A>;    // tile<Rows, Depth, Along>(): the layout of such a tile, as a descriptor (row, k).
  requires has_load_a<A>;  // load_a<Along>(tile, row, k, lane): a lane's fragment of the piece at (row, k).
  requires has_load_b<A>;
  requires has_multiply<A>;  // multiply(sums, a, b)
  requires has_c_layout<A>;  // c_layout(): a descriptor (lane, value) over the base (m, n).
};

}  // namespace pleat::concepts

namespace pleat::detail {

// Lines of up to 128 bytes, whose 16-byte chunks are permuted so that eight lines meet all the banks. With 128-byte
// lines this is the layout that TMA writes and wgmma reads.
template <class T, int Rows, int Depth, Along Contiguous>
PLEAT_HOST_DEVICE constexpr auto swizzled_tile() {
  constexpr Constant<widest_vector<T>> chunk;
  constexpr Constant<Depth> depth;
  if constexpr (Contiguous == Along::k) {
    constexpr Constant<lesser(Depth / widest_vector<T>, 8)> period;
    return packed(dim<"row">(Constant<Rows>{}), dim<"k">(depth))
        .template swizzle<"row", "k">(chunk, period, 8_c / period);
  } else {
    constexpr Constant<lesser(Rows / widest_vector<T>, 8)> period;
    constexpr auto line = chunk * period;
    return packed(dim<"panel">(Constant<Rows>{} / line), dim<"k">(depth), dim<"row">(line))
        .template swizzle<"k", "row">(chunk, period, 8_c / period)
        .template merge<"row", "panel", "row">();
  }
}

}  // namespace pleat::detail
