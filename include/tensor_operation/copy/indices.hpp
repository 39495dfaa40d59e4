// A tensor with no memory, whose elements are their own offsets. It tells a functor where it is, however an algorithm
// has rearranged the problem.
#pragma once

#include "../../tensor_description/graft.hpp"
#include "../../utility/arch/primitives.hpp"
#include "../../utility/convert.hpp"
#include "tensor.hpp"

namespace pleat {

template <int N, class Index>
PLEAT_DEVICE Vector<detail::OwnOffset, N> global_load(Buffer<const detail::OwnOffset, Index> /*buffer*/, Index offset,
                                                      bool valid, int64 displacement = 0) {
  Vector<detail::OwnOffset, N> offsets{};
  PLEAT_UNROLL
  for (int i = 0; i < N; ++i) offsets.words[i] = valid ? static_cast<uint32>(offset + displacement + i) : 0;
  return offsets;
}

// For fuse() and mapped(): a tensor with the view's dimensions, whose elements are the indices along N, as ints.
template <Name N, class View>
PLEAT_HOST_DEVICE constexpr auto indices_along(const View& view) {
  return tensor(static_cast<const detail::OwnOffset*>(nullptr),
                detail::shaped_like(packed(dim<+N>(view.template length<+N>())), view));
}

namespace detail {

// An element, as a functor that works in Value gets it.
template <class Value, class Element>
PLEAT_DEVICE auto argument_of(Element element) {
  if constexpr (same<Element, OwnOffset>) {
    return element.offset;
  } else {
    return convert<Value>(element);
  }
}

}  // namespace detail
}  // namespace pleat
