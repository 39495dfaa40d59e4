// One thread's part of a tile that moves over a tensor. Padding, and whatever overhangs the tensor, reads as zero and
// is never written.
#pragma once

#include "../../utility/arch/primitives.hpp"
#include "locator.hpp"

namespace pleat {
namespace detail {

// It takes the origin's place, so that the error comes from the user's own line.
template <int Extents, int Dimensions>
struct WrongRankOfWindow {
  template <class... Any>
  PLEAT_DEVICE WrongRankOfWindow(const Any&... /*origin*/) {  // NOLINT(google-explicit-constructor)
    static_assert(Extents == Dimensions, "A window's tile has one extent for each dimension of its tensor.");
  }
};

// Stands in after that mistake, so that no errors follow from it.
template <class Index>
struct NoLocator {
  template <int Position, class View>
  PLEAT_DEVICE void move(const View& /*view*/, Index /*by*/) {}
  template <class... Any>
  [[nodiscard]] PLEAT_DEVICE Address<Index> locate(const Any&... /*any*/) const {
    return {};
  }
};

}  // namespace detail

// The tile's origin is never negative, and along each dimension it is a multiple of the shape's patch. A window on
// shared memory must lie within its tensor's lengths.
//
// Vectors are the widest that the tensor's type allows. Give Along and Width to narrow them, or to use a width that
// vector_width() found at run time.
template <class Shape, class AnyTensor, int Along = detail::widest_access<Shape, AnyTensor>().along,
          int Width = detail::widest_access<Shape, AnyTensor>().width>
class Window {
  using View = typename AnyTensor::View;
  using Index = typename View::Index;
  using Element = typename AnyTensor::Element;
  static constexpr bool fits = View::rank == Shape::rank;

  static constexpr bool shared = detail::is_shared<AnyTensor>;
  using Fitting = detail::Choose<!shared && View::Graph::separable(), detail::ShareLocator<Shape, View, Along, Width>,
                                 detail::DirectLocator<Shape, View>>;
  using Locator = detail::Choose<fits, Fitting, detail::NoLocator<Index>>;

 public:
  using Values = Registers<Element, Shape, Along, Width>;
  using Mask = Array<bool, Shape::elements>;
  using Pending = Values;
  static constexpr int along = Along;
  static constexpr int width = Width;

  PLEAT_DEVICE Window(const AnyTensor& tensor, const typename View::Indices& origin, int thread)
    requires fits
      : tensor_(tensor), locator_(tensor.view, Shape::first(origin, thread, detail::Iota<View::rank>{})) {}
  PLEAT_DEVICE Window(const AnyTensor& tensor, detail::WrongRankOfWindow<Shape::rank, View::rank> /*origin*/,
                      int /*thread*/)
    requires(!fits)
      : tensor_(tensor) {}

  // Forwards or backwards, along the dimension at this position.
  template <int Position>
  PLEAT_DEVICE void move(Index by) {
    locator_.template move<Position>(tensor_.view, by);
  }

  // A hint: this dimension's arithmetic is to be done now, and not again for each element.
  template <int Position>
  PLEAT_DEVICE void settle_along() {
    locator_.template settle_along<Position>();
  }

  [[nodiscard]] PLEAT_DEVICE Values load() const { return load_from(tensor_.data); }

  // load() in two halves, for a pipeline to put other work between.
  [[nodiscard]] PLEAT_DEVICE Pending start_load() const { return load(); }
  [[nodiscard]] PLEAT_DEVICE Values finish_load(const Pending& pending) const {
    Values values;  // Packing them any sooner would wait for their loads.
    PLEAT_UNROLL
    for (int v = 0; v < Values::vector_count; ++v) values.vectors[v] = detail::used_from_here(pending.vectors[v]);
    return values;
  }

  // With `fill` where load() gives zeros for padding.
  [[nodiscard]] PLEAT_DEVICE Values load_or(Element fill) const {
    Values values = load();
    PLEAT_UNROLL
    for (int element = 0; element < Shape::elements; ++element) {
      if (!valid(element)) values.set(element, fill);
    }
    return values;
  }

  // False if the thread's element with this number is padding, or overhangs the tensor.
  [[nodiscard]] PLEAT_DEVICE bool valid(int element) const { return locate(element).valid; }

  // valid() of each element. Beside the values of a load(), it still describes them once the window has moved on.
  [[nodiscard]] PLEAT_DEVICE Mask mask() const {
    Mask all;
    PLEAT_UNROLL
    for (int v = 0; v < Values::vector_count; ++v) {
      const bool whole = valid(Values::element(v, 0));
      PLEAT_UNROLL
      for (int lane = 0; lane < Width; ++lane) all[Values::element(v, lane)] = whole;
    }
    return all;
  }

  // From other memory that the same view describes.
  [[nodiscard]] PLEAT_DEVICE Values load_from(const Element* data) const {
    Values values;
    PLEAT_UNROLL
    for (int v = 0; v < Values::vector_count; ++v) {
      const auto at = locate(Values::element(v, 0));
      if constexpr (shared) {
        values.vectors[v] = at.valid ? shared_load<Width>(data + at.offset) : Vector<Element, Width>{};
      } else {
        const Buffer<const Element, Index> buffer{data, tensor_.buffer().size};
        values.vectors[v] = global_load<Width>(buffer, at.offset, at.valid, at.displacement);
      }
    }
    return values;
  }

  // NVIDIA only: warms the cache for a load_from().
  PLEAT_DEVICE void prefetch_from(const Element* data) const {
    PLEAT_UNROLL
    for (int v = 0; v < Values::vector_count; ++v) {
      const auto at = locate(Values::element(v, 0));
      detail::prefetch(Buffer<const Element, Index>{data, tensor_.buffer().size}, at.offset, at.valid, at.displacement);
    }
  }

  // Converts to the tensor's type.
  template <class T, int FromAlong, int FromWidth>
  PLEAT_DEVICE void store(const Registers<T, Shape, FromAlong, FromWidth>& values) const {
    PLEAT_UNROLL
    for (int v = 0; v < Values::vector_count; ++v) {
      const int element = Values::element(v, 0);
      const auto at = locate(element);
      const Vector<Element, Width> vector = convert<Element>(values.template gather<Along, Width>(element));
      if constexpr (shared) {
        if (at.valid) shared_store(tensor_.data + at.offset, vector);
      } else {
        global_store(tensor_.buffer(), at.offset, at.valid, vector, at.displacement);
      }
    }
  }

  // Of the thread's element with this number.
  [[nodiscard]] PLEAT_DEVICE detail::Address<Index> locate(int element) const {
    auto at = locator_.locate(tensor_.view, element, detail::Iota<View::rank>{});
    if constexpr (shared && !View::Graph::pads && !requires { AnyTensor::may_overhang; }) at.valid = true;
    return at;
  }

  [[nodiscard]] PLEAT_DEVICE const AnyTensor& tensor() const { return tensor_; }

 private:
  AnyTensor tensor_;
  Locator locator_;
};

}  // namespace pleat
