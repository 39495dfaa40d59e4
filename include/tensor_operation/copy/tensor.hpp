// Memory with a descriptor.
#pragma once

#include "../../tensor_description/descriptor.hpp"
#include "../../utility/buffer.hpp"
#include "../../utility/element.hpp"

namespace pleat {

// In global memory. T is const if it is only read.
template <class T, class TensorView>
struct Tensor {
  using Element = detail::Plain<T>;
  using View = TensorView;

  T* data;
  View view;

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Buffer<T, typename View::Index> buffer() const {
    return {data, detail::value_of(view.span())};
  }

  // The same memory, seen through a descriptor that was made from this one's.
  template <class Other>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Tensor<T, Other> seen_as(const Other& other) const {
    return {data, other};
  }
};

// In shared memory, aligned to 16 bytes.
template <class T, class TensorView>
struct SharedTensor {
  using Element = T;
  using View = TensorView;

  T* data;
  View view;

  template <class Other>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr SharedTensor<T, Other> seen_as(const Other& other) const {
    return {data, other};
  }
};

namespace detail {

// A window may overhang this one, and so checks its lengths.
template <class T, class View>
struct CheckedShared : SharedTensor<T, View> {
  static constexpr bool may_overhang = true;
};

// Tiles overhang their operands, and pipelines read past the last.
template <class Operand>
PLEAT_DEVICE Operand checked(const Operand& operand) {
  return operand;
}
template <class T, class View>
PLEAT_DEVICE CheckedShared<T, View> checked(const SharedTensor<T, View>& tensor) {
  return {tensor};
}

// The element of indices_along().
struct OwnOffset {
  int32 offset;
};

// Whether it comes from mapped() or concatenated(), and so has parts in place of a pointer.
template <class Operand>
inline constexpr bool is_computed = requires { typename Operand::First; };

template <class Operand>
inline constexpr bool is_read_only = false;
template <class T, class View>
inline constexpr bool is_read_only<Tensor<const T, View>> = true;

// Whether all indices along a dimension have the same element.
PLEAT_HOST_DEVICE constexpr bool repeats(const Profile& along) {
  return along.step.is(0) && along.linear_run == 0 && along.valid_run == 0;
}

template <class T>
inline constexpr int widest_vector = 16 / sizeof(T);

template <class T>
inline constexpr bool is_shared = false;
template <class T, class View>
inline constexpr bool is_shared<SharedTensor<T, View>> = true;
template <class T, class View>
inline constexpr bool is_shared<CheckedShared<T, View>> = true;

template <class T, class View>
PLEAT_HOST_DEVICE constexpr int widest_static_vector() {
  constexpr auto analysis = static_analysis<View>;
  int widest = 1;
  for (int p = 0; p != View::rank; ++p) widest = greater(widest, analysis.vector_width(p, widest_vector<T>));
  return widest;
}

// In bytes, up to 16.
constexpr int alignment_at(int64 bytes) { return static_cast<int>((bytes | 16) & -(bytes | 16)); }
#if defined(PLEAT_HOSTED)
inline int alignment_of(const void* pointer) { return alignment_at(reinterpret_cast<int64>(pointer)); }
#endif

// Kernels use the vectors that a view's type allows, so its memory must be aligned to them.
template <class T, class View>
PLEAT_HOST_DEVICE void require_aligned(const Tensor<T, View>& tensor) {
  constexpr int64 bytes = widest_static_vector<T, View>() * sizeof(T);
  const auto rest = static_cast<int64>(reinterpret_cast<uint64>(tensor.data) % bytes);
  if (rest != 0) refuse("A pointer must be aligned to the vectors that its descriptor allows", nullptr, rest, bytes);
}

}  // namespace detail

template <class T, class View>
PLEAT_HOST_DEVICE constexpr Tensor<T, View> tensor(T* data, const View& view) {
  if constexpr (sizeof(typename View::Index) == 4) {
    constexpr Constant<((int64{1} << 31) - 1) / int64{sizeof(T)}> most;
    PLEAT_REQUIRE(detail::at_most(view.span(), most),
                  "A tensor of 2 GiB or more needs a 64-bit length in its descriptor", nullptr, view.span(), most);
  }
  return {data, view};
}

// A tensor of CUDA's or HIP's 16-bit floats holds float16 or bfloat16.
template <detail::VendorElement T, class View>
PLEAT_HOST_DEVICE Tensor<detail::OwnElement<T>, View> tensor(T* data, const View& view) {
  return tensor(reinterpret_cast<detail::OwnElement<T>*>(data), view);
}

template <class T, class View>
PLEAT_HOST_DEVICE constexpr SharedTensor<T, View> shared_tensor(T* data, const View& view) {
  return {data, view};
}

}  // namespace pleat
