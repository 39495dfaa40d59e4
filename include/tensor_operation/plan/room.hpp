// Deals out a workspace.
#pragma once

#include "../../utility/traits.hpp"

namespace pleat::detail {

struct Room {
  static constexpr int alignment = 256;
  int64 bytes = 0;

  static constexpr int64 most_taken_by(int64 count) { return count + alignment; }
  // Gives where they start.
  constexpr int64 take(int64 count) {
    bytes = round_up(bytes, alignment) + count;
    return bytes - count;
  }
};

}  // namespace pleat::detail
