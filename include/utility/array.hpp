#pragma once

#include "traits.hpp"

namespace pleat {

// std::array for device code. N may be zero. Code that is inlined thousands of times names `items`, to compile faster.
template <class T, int N>
struct Array {
  T items[N > 0 ? N : 1];

  static constexpr int size = N;

  PLEAT_HOST_DEVICE constexpr T& operator[](int i) { return items[i]; }
  PLEAT_HOST_DEVICE constexpr const T& operator[](int i) const { return items[i]; }
  PLEAT_HOST_DEVICE constexpr T* begin() { return items; }
  PLEAT_HOST_DEVICE constexpr T* end() { return items + N; }
  PLEAT_HOST_DEVICE constexpr const T* begin() const { return items; }
  PLEAT_HOST_DEVICE constexpr const T* end() const { return items + N; }

  PLEAT_HOST_DEVICE constexpr bool operator==(const Array& other) const {
    for (int i = 0; i < N; ++i) {
      if (!(items[i] == other.items[i])) return false;
    }
    return true;
  }
};

#if defined(PLEAT_CUDA)
namespace detail {
// nvcc spells a type as it first met it. Met as some descriptor's indices, these would have a spelling that fails.
using MetFirst = void(Array<int, 1>*, Array<int, 2>*, Array<int, 3>*, Array<int, 4>*, Array<int, 5>*, Array<int, 6>*,
                      Array<int, 7>*, Array<int, 8>*, Array<int, 9>*);
}  // namespace detail
#endif

}  // namespace pleat
