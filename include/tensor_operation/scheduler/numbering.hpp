// Deals work out to blocks and threads.
#pragma once

#include "../../tensor_description/descriptor.hpp"

namespace pleat::detail {

// Numbers all indices of these dimensions, the last fastest. base_index() takes a number apart.
template <class... Dims>
PLEAT_HOST_DEVICE constexpr auto numbering(Dims... dims) {
  return packed(dims...).template merge<"number", Dims::Label::name...>();
}

// The shortest piece that cuts a length as few times as one of `most` does.
PLEAT_HOST_DEVICE constexpr int even_piece(int64 length, int64 most) {
  return static_cast<int>(ceil_div(length, ceil_div(length, most)));
}

}  // namespace pleat::detail
