// The narrow floating-point types. They only hold bits: see convert.hpp for their values.
#pragma once

#include "traits.hpp"

// CUDA's and HIP's own types, for those who include their headers.
struct __half;
struct __nv_bfloat16;
struct __hip_bfloat16;
struct hip_bfloat16;

namespace pleat {
namespace detail {

template <class T>
concept VendorFloat16 = same<T, __half>;
template <class T>
concept VendorBfloat16 = same<T, __nv_bfloat16> || same<T, __hip_bfloat16> || same<T, hip_bfloat16>;

// Through this, `float16{0x3c00}` gives the bits, and `float16 x = 1` does not compile.
struct SixteenBits {
  uint16 bits;

  template <class Integer>
    requires requires(Integer number) { number & 1; }
  PLEAT_HOST_DEVICE constexpr SixteenBits(Integer number)  // NOLINT(google-explicit-constructor)
      : bits(static_cast<uint16>(number)) {}
};

}  // namespace detail

// These two convert to and from the vendors' types of the same format.
// NOLINTBEGIN(google-explicit-constructor)
struct float16 {
  uint16 bits;

  float16() = default;
  PLEAT_HOST_DEVICE constexpr float16(detail::SixteenBits given) : bits(given.bits) {}
  template <detail::VendorFloat16 Vendor>
  PLEAT_HOST_DEVICE float16(const Vendor& value) : bits(detail::bit_cast<uint16>(value)) {}
  template <detail::VendorFloat16 Vendor>
  PLEAT_HOST_DEVICE operator Vendor() const {
    return detail::bit_cast<Vendor>(bits);
  }
};
struct bfloat16 {
  uint16 bits;

  bfloat16() = default;
  PLEAT_HOST_DEVICE constexpr bfloat16(detail::SixteenBits given) : bits(given.bits) {}
  template <detail::VendorBfloat16 Vendor>
  PLEAT_HOST_DEVICE bfloat16(const Vendor& value) : bits(detail::bit_cast<uint16>(value)) {}
  template <detail::VendorBfloat16 Vendor>
  PLEAT_HOST_DEVICE operator Vendor() const {
    return detail::bit_cast<Vendor>(bits);
  }
};
// NOLINTEND(google-explicit-constructor)

// A float of which tensor cores read the upper 19 bits.
struct tfloat32 {
  uint32 bits;
};

// The 8-bit floats of the Open Compute Project, which NVIDIA's GPUs, gfx950 and gfx12 multiply.
struct float8_e4m3 {
  uint8 bits;
};
struct float8_e5m2 {
  uint8 bits;
};
// gfx942's. The same bits mean half as much, and 0x80 is the one NaN: there is no infinity and no negative zero.
struct float8_e4m3fnuz {
  uint8 bits;
};
struct float8_e5m2fnuz {
  uint8 bits;
};

namespace detail {

template <class T>
concept Fnuz = same<T, float8_e4m3fnuz> || same<T, float8_e5m2fnuz>;
template <class T>
concept E4m3 = same<T, float8_e4m3> || same<T, float8_e4m3fnuz>;
template <class T>
concept Float8 = E4m3<T> || same<T, float8_e5m2> || same<T, float8_e5m2fnuz>;

template <class T>
concept VendorElement = VendorFloat16<Plain<T>> || VendorBfloat16<Plain<T>>;

// Pleat's type in place of a vendor's, as const as that is.
template <VendorElement T, class Own = Choose<VendorFloat16<Plain<T>>, float16, bfloat16>>
using OwnElement = Choose<same<T, Plain<T>>, Own, const Own>;

}  // namespace detail

// Stands for floats that are split in two, and multiplied in three tf32 products.
struct tfloat32x3 {};

// The type that sums products of T.
template <class T>
using Accumulator = detail::Choose<detail::same<T, int8> || detail::same<T, int32>, int32, float>;

}  // namespace pleat
