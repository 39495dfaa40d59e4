// A result whose type is chosen at run time, so that one fp8 kernel writes fp16, bf16 or fp8. Kernels take it for a
// tensor of 16-bit elements, and only its loads and stores know where it has 8.
#pragma once

#include <pleat/tensor_operation/copy/window.hpp>
#include <pleat/utility/arch/gpu.hpp>
#include <pleat/utility/element_table.hpp>

namespace pleat {
namespace detail {

// The bits of an element. A bfloat16 is the upper half of a float, and so is this, on its way through a kernel.
struct AnyResult {
  uint16 bits;
};

// The view counts elements, so it holds for either size.
template <class View>
struct AnyResultTensor : Tensor<AnyResult, View> {
  bool has_bytes;

  template <class Other>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr AnyResultTensor<Other> seen_as(const Other& other) const {
    return {{this->data, other}, has_bytes};
  }
};

inline constexpr bool may_have_fnuz = compiles_for(Gpu::gfx942);

// Calls use(T{}) with the type of this name.
template <class Use>
PLEAT_DEVICE void with_result_type(DataType type, const Use& use) {
  if (type == DataType::fp16) return use(float16{});
  if (type == DataType::bf16) return use(bfloat16{});
  if constexpr (may_have_fnuz) {
    if (type == DataType::e4m3fnuz) return use(float8_e4m3fnuz{});
    if (type == DataType::e5m2fnuz) return use(float8_e5m2fnuz{});
  }
  return type == DataType::e4m3 ? use(float8_e4m3{}) : use(float8_e5m2{});
}

// From values to the floats that carry their bits.
template <int N>
PLEAT_DEVICE void encode(Array<float, N>& values, DataType type) {
  static_assert(N % 2 == 0);
  Array<uint32, N / 2> pairs;
  with_result_type(type, [&]<class T>(T) PLEAT_INLINED {
    PLEAT_UNROLL
    for (int i = 0; i < N / 2; ++i) {
      if constexpr (Float8<T>) {
        const uint32 bytes = round_to_float8_pair<T>(values[2 * i], values[2 * i + 1]);
        pairs[i] = (bytes & 0xffU) | (bytes & 0xff00U) << 8;
      } else {
        pairs[i] = round_pair<T>(values[2 * i], values[2 * i + 1]);
      }
    }
  });
  // Apart from the branches, so that the compiler sees a store join each pair again.
  PLEAT_UNROLL
  for (int i = 0; i < N; ++i) values[i] = bit_cast<float>(i % 2 == 0 ? pairs[i / 2] << 16 : pairs[i / 2]);
}

// And back.
template <int N>
PLEAT_DEVICE void decode(Array<float, N>& values, DataType type) {
  with_result_type(type, [&]<class T>(T) PLEAT_INLINED {
    PLEAT_UNROLL
    for (int i = 0; i < N; ++i)
      values[i] = convert<float>(T{static_cast<Word<sizeof(T)>>(bit_cast<uint32>(values[i]) >> 16)});
  });
}

}  // namespace detail

template <>
PLEAT_HOST_DEVICE detail::AnyResult convert<detail::AnyResult, float>(float x) {
  return {static_cast<uint16>(detail::bit_cast<uint32>(x) >> 16)};
}
template <>
PLEAT_HOST_DEVICE float convert<float, detail::AnyResult>(detail::AnyResult x) {
  return detail::bit_cast<float>(uint32{x.bits} << 16);
}

template <class Shape, class View, int Along, int Width>
class Window<Shape, detail::AnyResultTensor<View>, Along, Width>
    : public Window<Shape, Tensor<detail::AnyResult, View>, Along, Width> {
  using Element = detail::AnyResult;
  using Wide = Window<Shape, Tensor<Element, View>, Along, Width>;

 public:
  using Values = typename Wide::Values;

  PLEAT_DEVICE Window(const detail::AnyResultTensor<View>& result, const typename View::Indices& origin, int thread)
      : Wide(result, origin, thread), has_bytes_(result.has_bytes) {}

  [[nodiscard]] PLEAT_DEVICE Values load_from(const Element* data) const {
    if (!has_bytes_) return Wide::load_from(data);
    Values values{};
    PLEAT_UNROLL
    for (int v = 0; v < Values::vector_count; ++v) {
      const auto at = this->locate(Values::element(v, 0));
      const auto bytes = global_load<Width>(bytes_at<const uint8>(data), at.offset, at.valid, at.displacement);
      PLEAT_UNROLL
      for (int i = 0; i < Width; ++i) values.vectors[v].set(i, {bytes[i]});
    }
    return values;
  }

  PLEAT_DEVICE void prefetch_from(const Element* data) const {
    if (!has_bytes_) Wide::prefetch_from(data);
  }

  template <class T, int FromAlong, int FromWidth>
  PLEAT_DEVICE void store(const Registers<T, Shape, FromAlong, FromWidth>& values) const {
    if (!has_bytes_) return Wide::store(values);
    PLEAT_UNROLL
    for (int v = 0; v < Values::vector_count; ++v) {
      const int element = Values::element(v, 0);
      const auto at = this->locate(element);
      const auto wide = convert<Element>(values.template gather<Along, Width>(element));
      Vector<uint8, Width> bytes{};
      PLEAT_UNROLL
      for (int i = 0; i < Width; ++i) bytes.set(i, static_cast<uint8>(wide[i].bits));
      global_store(bytes_at<uint8>(this->tensor().data), at.offset, at.valid, bytes, at.displacement);
    }
  }

 private:
  template <class Byte, class Pointer>
  [[nodiscard]] PLEAT_DEVICE Buffer<Byte, typename View::Index> bytes_at(Pointer data) const {
    return {reinterpret_cast<Byte*>(data), this->tensor().buffer().size};
  }

  bool has_bytes_;
};

}  // namespace pleat
