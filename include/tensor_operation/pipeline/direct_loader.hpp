// gfx950's loads go straight into the LDS, with no register and no write on the way. A wave's vectors land side by
// side, in the order of its lanes. So the tile lies in rows, and its swizzle decides which vector a lane asks for.
#pragma once

#include "../atom/fragment.hpp"
#include "../copy/window.hpp"

namespace pleat::detail {

template <class Atom, class Source, int Depth>
inline constexpr bool loads_directly =
    requires { requires Atom::has_direct_loads; } && !is_computed<Source> &&
    same<typename Source::Element, typename Atom::Operand> && sizeof(typename Source::View::Index) == 4 &&
    Depth == 8 * widest_vector<typename Atom::Operand> &&
    static_analysis<typename Source::View>.vector_width(1, Depth / 8) == Depth / 8;

// It has the members of an OperandLoader.
template <class Atom, class Source, int Rows, int Depth, int Threads>
class DirectLoader {
  using T = typename Atom::Operand;
  using Index = typename Source::View::Index;
  static constexpr int width = widest_vector<T>;
  using Threading = decltype(packed(dim<"row">(Constant<Threads / 8>{}), dim<"k">(8_c))
                                 .template swizzle<"row", "k">(1_c, 8_c)
                                 .template merge<"thread", "row", "k">());
  using From = Window<CopyShape<Extents<Rows, Depth>, Extents<1, width>, Threading>, Source, 1, width>;

 public:
  static constexpr int tile_elements = Rows * Depth;

  PLEAT_DEVICE static auto tile_at(T* stage) { return shared_tensor(stage, swizzled_tile<T, Rows, Depth, Along::k>()); }

  PLEAT_DEVICE DirectLoader(const Source& source, int64 row, int64 k, int thread)
      : from_(loop_constant(source), {static_cast<Index>(row), static_cast<Index>(k)}, thread),
        first_of_wave_(warp_uniform(thread & -Atom::lanes)) {
    from_.template settle_along<0>();
  }

  // Nobody may be reading `stage`. The tile is there after await_direct_loads() and a barrier.
  PLEAT_DEVICE void request(T* stage) const {
    PLEAT_UNROLL
    for (int v = 0; v < From::Values::vector_count; ++v) {
      const auto at = from_.locate(From::Values::element(v, 0));
      load_into_lds(stage + (v * Threads + first_of_wave_) * width, from_.tensor().buffer(), at.offset, at.valid,
                    at.displacement);
    }
  }

  PLEAT_DEVICE void advance(int tiles = 1) {
    from_.template move<1>(tiles * Depth);
    from_.template settle_along<1>();
  }

 private:
  From from_;
  int first_of_wave_;
};

}  // namespace pleat::detail
