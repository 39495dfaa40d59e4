// One thread's patches at evenly spaced places along the dimension "strip". The view is evaluated once for them all,
// and one word says which lie inside it, so an access costs little more than its own instruction.
#pragma once

#include "../../utility/arch/bits.hpp"
#include "../../utility/arch/primitives.hpp"
#include "shape.hpp"

namespace pleat::detail {

// Some places along a dimension: first + i * step, for each i whose bit is set.
template <int Count>
struct Places {
  static_assert(Count < 64, "A strip and its taps together may take at most 63 places.");
  using Bits = Choose<(Count < 32), uint32, uint64>;

  int first;
  int step;
  Bits inside;

  PLEAT_DEVICE static Places of(int first, Divisor<int> step, int length) {
    const auto before = [&](int end) {
      return (Bits{1} << lesser(divide(greater(end - first, 0) + step.value - 1, step), Count)) - 1;
    };
    return {first, step.value, before(length) & ~before(0)};
  }

  // The same places, counted from the dimension's other end.
  [[nodiscard]] PLEAT_DEVICE Places mirrored(int length) const { return {length - 1 - first, -step, inside}; }
  [[nodiscard]] PLEAT_DEVICE Places only_if(bool condition) const { return {first, step, condition ? inside : 0}; }
  [[nodiscard]] PLEAT_DEVICE bool has(int place) const { return has_bit(inside, place); }
};

// The origin is 0 along "strip", and the places alone say what is inside the tensor. The others read as zero, and are
// never written.
template <class Patch, int Count, class AnyTensor>
class StripWindow {
  using View = typename AnyTensor::View;
  using Element = typename AnyTensor::Element;
  using Shape = ThreadShape<Patch>;
  static_assert(!View::Graph::pads && is_linear_v<"strip", View> && sizeof(typename View::Index) == 4,
                "A direct kernel takes descriptors with 32-bit numbers and no padding, and linear along its strips.");
  static constexpr int along = widest_access<Shape, AnyTensor>().along;
  static constexpr int width = widest_access<Shape, AnyTensor>().width;
  using Values = Registers<Element, Shape, along, width>;

 public:
  PLEAT_DEVICE StripWindow(const AnyTensor& tensor, const typename View::Indices& origin, Places<Count> places)
      : tensor_(tensor), origin_(origin), places_(places) {
    typename View::Indices next{};
    next[View::template position<"strip">()] = 1;
    unit_ = tensor.view.offset(next) - tensor.view.offset({});
  }

  [[nodiscard]] PLEAT_DEVICE Array<Values, Count> load() const { return load_from(tensor_.data); }

  // From other memory that the same view describes.
  [[nodiscard]] PLEAT_DEVICE Array<Values, Count> load_from(const Element* data) const {
    const Buffer<const Element> buffer{data, tensor_.buffer().size};
    Array<Values, Count> values;
    each_vector([&](int place, int v, int offset, int64 displacement) {
      values[place].vectors[v] = global_load<width>(buffer, offset, places_.has(place), displacement);
    });
    return values;
  }

  // The patches lie one after another. Converts to the tensor's type.
  PLEAT_DEVICE void store(const Array<float, Count * Shape::elements>& values) const {
    each_vector([&](int place, int v, int offset, int64 displacement) {
      Vector<float, width> vector{};
      PLEAT_UNROLL
      for (int i = 0; i < width; ++i) vector.set(i, values[place * Shape::elements + Values::element(v, i)]);
      global_store(tensor_.buffer(), offset, places_.has(place), convert<Element>(vector), displacement);
    });
  }

 private:
  template <class Access>
  PLEAT_DEVICE void each_vector(const Access& access) const {
    const int pitch = multiply_add(0, places_.step, unit_);
    PLEAT_UNROLL
    for (int v = 0; v < Values::vector_count; ++v) {
      const int offset = offset_of(Values::element(v, 0), Iota<View::rank>{});
      PLEAT_UNROLL
      for (int place = 0; place < Count; ++place)
        access(place, v, offset, int64{places_.first} * unit_ + int64{pitch} * place);
    }
  }

  template <int... P>
  [[nodiscard]] PLEAT_DEVICE int offset_of(int element, Sequence<P...>) const {
    return tensor_.view.offset({(origin_[P] + Shape::template ordinal<P>(element))...});
  }

  AnyTensor tensor_;
  typename View::Indices origin_;
  Places<Count> places_;
  int unit_;
};

template <class Patch, int Count, class AnyTensor>
PLEAT_DEVICE auto strip_window(const AnyTensor& tensor, const typename AnyTensor::View::Indices& origin,
                               Places<Count> places) {
  return StripWindow<Patch, Count, AnyTensor>(tensor, origin, places);
}

}  // namespace pleat::detail
