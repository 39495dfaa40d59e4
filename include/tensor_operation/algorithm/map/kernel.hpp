// Each thread loads a patch of every input, maps it, and stores it. Where the layouts differ, the patch has two sides
// and is transposed in registers, so both sides keep their vectors.
#pragma once

#include "../../copy/window.hpp"
#include "../../kernel/block_size.hpp"
#include "../../view/elementwise.hpp"
#include "patch_grid.hpp"

namespace pleat::detail {

// The last dimension along which the type shows elements to be neighbours, or else the fallback.
template <class AnyTensor>
PLEAT_HOST_DEVICE constexpr int contiguous_dimension(int fallback) {
  constexpr auto analysis = static_analysis<typename AnyTensor::View>;
  for (int p = AnyTensor::View::rank - 1; p >= 0; --p) {
    if (analysis.dims[p].step.is(1) && !analysis.dims[p].length.is(1)) return p;
  }
  return fallback;
}

template <class Result, class... Inputs>
struct PatchFor {
  static constexpr int rank = Result::View::rank;
  static constexpr int along = contiguous_dimension<Result>(rank - 1);
  static constexpr int across = contiguous_dimension<TypeAt<0, Tuple<Inputs..., Result>>>(along);

  // Without vectors, a few elements still share the work of finding a patch.
  template <int P>
  static constexpr int side =
      P != along && P != across ? 1
                                : greater(4, widest_static_vector<typename Result::Element, typename Result::View>());

  template <int... P>
  PLEAT_HOST_DEVICE static Extents<side<P>...> extents(Sequence<P...>);
  using Type = decltype(extents(Iota<rank>{}));
};

template <class Problem>
class MapElements;

template <class Map, class Result, class... Inputs>
class MapElements<Mapping<Map, Result, Inputs...>> {
  using Patch = PatchFor<Result, Inputs...>;
  using Shape = ThreadShape<typename Patch::Type>;
  using Index = typename Result::View::Index;
  template <class T>
  using Output = Registers<T, Shape>;

 public:
  static constexpr int threads = most_block_size;

  Mapping<Map, Result, Inputs...> problem;

  PLEAT_HOST_DEVICE constexpr MapElements(const Mapping<Map, Result, Inputs...>& mapping, int block_size)
      : problem(mapping), grid_(mapping.result.view.lengths()), block_size_(block_size) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int block_size() const { return block_size_; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 blocks() const { return ceil_div(int64{grid_.size()}, block_size_); }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const auto number = static_cast<Unsigned<Index>>(block_index()) * block_size_ + thread_index();
    if (number >= static_cast<Unsigned<Index>>(grid_.size())) return;
    map_patch(grid_[static_cast<Index>(number)], Iota<sizeof...(Inputs)>{});
  }

 private:
  template <int... I>
  PLEAT_DEVICE void map_patch(const typename Result::View::Indices& origin, Sequence<I...>) const {
    constexpr Iota<Shape::rank> positions;
    window(problem.result, origin, positions)
        .store(problem.map.template apply<Output>(window(get<I>(problem.inputs), origin, positions).load()...));
  }

  // A tensor's indices may be narrower or wider than the result's.
  template <class AnyTensor, int... P>
  PLEAT_DEVICE static Window<Shape, AnyTensor> window(const AnyTensor& tensor,
                                                      const typename Result::View::Indices& origin, Sequence<P...>) {
    return {tensor, {static_cast<typename AnyTensor::View::Index>(origin[P])...}, 0};
  }

  PatchGrid<typename Patch::Type, Index, Patch::along, Patch::across> grid_;
  int block_size_;
};

}  // namespace pleat::detail
