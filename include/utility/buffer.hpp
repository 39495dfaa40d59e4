#pragma once

#include "traits.hpp"

namespace pleat {

// A tensor's memory on the device: offsets [0, size) of `data`. AMD's hardware and the emulator check the range.
// With a 32-bit Index it holds less than 2 GiB, so that byte offsets fit too.
template <class T, class Index = int32>
struct Buffer {
  T* data;
  Index size;
};

}  // namespace pleat
