// Passes over a tensor's elements. Each is called once for each index, in any order, on the host or on a GPU.
#pragma once

#include <pleat/utility/array.hpp>
#include <pleat/utility/convert.hpp>

#include "reference/generator.hpp"

namespace pleat::driver {

using reference::Number;

// Every byte of memory that should not be read holds this. It makes NaNs, or integers that no test sums to.
PLEAT_HOST_DEVICE constexpr uint8 poison_byte(Number number) {
  if (number == Number::e4m3fnuz || number == Number::e5m2fnuz) return 0x80;
  return number == Number::int8 || number == Number::int32 ? 0x7f : 0xff;
}

struct Place {
  int64 offset = 0;
  int64 logical_index = 0;
};

// A tensor's elements, counted in some order of its dimensions.
struct Elements {
  struct Dimension {
    int64 length, stride, logical_stride;
  };

  void* data = nullptr;
  Number number = Number::fp32;
  int rank = 0;
  Array<Dimension, 5> dimensions{};  // Fastest first.

  [[nodiscard]] PLEAT_HOST_DEVICE Place place(int64 index) const {
    Place found;
    for (int i = 0; i < rank; ++i) {
      const int64 coordinate = index % dimensions[i].length;
      index /= dimensions[i].length;
      found.offset += coordinate * dimensions[i].stride;
      found.logical_index += coordinate * dimensions[i].logical_stride;
    }
    return found;
  }

  template <class T>
  [[nodiscard]] PLEAT_HOST_DEVICE T& at(int64 offset) const {
    return static_cast<T*>(data)[offset];
  }

  [[nodiscard]] PLEAT_HOST_DEVICE double load(int64 offset) const {
    if (number == Number::fp16) return convert<float>(at<float16>(offset));
    if (number == Number::bf16) return convert<float>(at<bfloat16>(offset));
    if (number == Number::e4m3) return convert<float>(at<float8_e4m3>(offset));
    if (number == Number::e5m2) return convert<float>(at<float8_e5m2>(offset));
    if (number == Number::e4m3fnuz) return convert<float>(at<float8_e4m3fnuz>(offset));
    if (number == Number::e5m2fnuz) return convert<float>(at<float8_e5m2fnuz>(offset));
    if (number == Number::int8) return at<int8>(offset);
    if (number == Number::int32) return at<int32>(offset);
    return at<float>(offset);
  }

  PLEAT_HOST_DEVICE void store(int64 offset, double value) const {
    switch (number) {
      case Number::fp32:
        at<float>(offset) = static_cast<float>(value);
        break;
      case Number::fp16:
        at<float16>(offset) = convert<float16>(value);
        break;
      case Number::bf16:
        at<bfloat16>(offset) = convert<bfloat16>(value);
        break;
      case Number::e4m3:
        at<float8_e4m3>(offset) = convert<float8_e4m3>(value);
        break;
      case Number::e5m2:
        at<float8_e5m2>(offset) = convert<float8_e5m2>(value);
        break;
      case Number::e4m3fnuz:
        at<float8_e4m3fnuz>(offset) = convert<float8_e4m3fnuz>(value);
        break;
      case Number::e5m2fnuz:
        at<float8_e5m2fnuz>(offset) = convert<float8_e5m2fnuz>(value);
        break;
      case Number::int8:
        at<int8>(offset) = static_cast<int8>(value);
        break;
      case Number::int32:
        at<int32>(offset) = static_cast<int32>(value);
        break;
    }
  }
};

struct Fill {
  Elements elements;
  reference::Generator generator;
  const double* stored;  // If not null, it stands in for the generator.

  PLEAT_HOST_DEVICE void operator()(int64 i) const {
    const auto [offset, logical_index] = elements.place(i);
    elements.store(offset, stored != nullptr ? stored[logical_index] : generator(logical_index));
  }
};

struct Gather {
  Elements elements;
  const int64* indices;  // Null for all.
  double* values;

  PLEAT_HOST_DEVICE void operator()(int64 i) const {
    values[i] = elements.load(elements.place(indices != nullptr ? indices[i] : i).offset);
  }
};

struct Poison {
  Elements elements;
  int element_bytes;

  PLEAT_HOST_DEVICE void operator()(int64 i) const {
    const int64 first = elements.place(i).offset * element_bytes;
    for (int byte = 0; byte < element_bytes; ++byte) elements.at<uint8>(first + byte) = poison_byte(elements.number);
  }
};

// In the two searches, threads race to write `found`. Any one of their findings will do.

// Finds an element that was not written, or was computed from poison.
struct FindPoison {
  Elements elements;
  int64* found;

  PLEAT_HOST_DEVICE void operator()(int64 i) const {
    const auto [offset, logical_index] = elements.place(i);
    const double value = elements.load(offset);
    if (elements.number == Number::int32 ? value == 0x7f7f7f7f : value != value) *found = logical_index;
  }
};

struct FindOtherByte {
  const uint8* bytes;
  uint8 expected;
  int64* found;

  PLEAT_HOST_DEVICE void operator()(int64 i) const {
    if (bytes[i] != expected) *found = i;
  }
};

// Queues pass(0) to pass(count - 1) on the current GPU.
template <class Pass>
void launch_pass(const Pass& pass, int64 count);

}  // namespace pleat::driver
