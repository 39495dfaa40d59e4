// How threads share a tile, and the registers in which one holds its part.
#pragma once

#include "../../utility/convert.hpp"
#include "tensor.hpp"

namespace pleat {

template <int... N>
struct Extents {
  static constexpr int rank = sizeof...(N);
  PLEAT_HOST_DEVICE static constexpr int at(int position) { return Array<int, rank>{N...}[position]; }
};

// Each thread takes a Patch of neighbouring elements. The threads' patches lie side by side, and that pattern repeats
// until it covers the Tile. ThreadMap is a static descriptor: a grid of patches, merged into the thread's number.
//
//   constexpr auto threads = packed(dim<"row">(32_c), dim<"column">(4_c)).merge<"thread", "row", "column">();
//   using Shape = CopyShape<Extents<128, 32>, Extents<1, 8>, decltype(threads)>;
template <class Tile, class Patch, class ThreadMap>
struct CopyShape {
  static constexpr int rank = Tile::rank;
  static constexpr int threads = static_cast<int>(ThreadMap{}.element_count());

  PLEAT_HOST_DEVICE static constexpr int patch(int p) { return Patch::at(p); }
  // From one of a thread's patches to its next.
  PLEAT_HOST_DEVICE static constexpr int spacing(int p) {
    return Patch::at(p) * ThreadMap::Graph::template LinkAt<0>::uppers(ThreadMap{}.graph.lengths())[p];
  }
  // A thread's elements along a dimension.
  PLEAT_HOST_DEVICE static constexpr int count(int p) { return Tile::at(p) / spacing(p) * Patch::at(p); }
  // A thread numbers its elements row by row. This many lie between neighbours along a dimension.
  PLEAT_HOST_DEVICE static constexpr int pitch(int p) { return p + 1 < rank ? count(p + 1) * pitch(p + 1) : 1; }
  PLEAT_HOST_DEVICE static constexpr bool covers(int p = 0) {
    return p == rank || (Tile::at(p) % spacing(p) == 0 && covers(p + 1));
  }
  static_assert(covers(0), "Each of a tile's extents must be a multiple of the patch times the threads along it.");

  static constexpr int elements = pitch(-1);

  // Which of its own elements along dimension P a thread's element is.
  template <int P>
  PLEAT_HOST_DEVICE static constexpr int ordinal(int element) {
    constexpr uint32 between = pitch(P);
    constexpr uint32 along = count(P);
    return static_cast<int>(static_cast<uint32>(element) / between % along);
  }

  // How far that one lies from the thread's first.
  template <int P>
  PLEAT_HOST_DEVICE static constexpr int distance(int ordinal) {
    constexpr int size = patch(P);
    constexpr int apart = spacing(P);
    return ordinal / size * apart + ordinal % size;
  }

  template <class Index, int... P>
  PLEAT_HOST_DEVICE static constexpr Array<Index, rank> first(const Array<Index, rank>& origin, int thread,
                                                              detail::Sequence<P...>) {
    const auto place = ThreadMap{}.base_index({thread});
    return {(origin[P] + place[P] * Patch::at(P))...};
  }
};

namespace detail {

template <int... P>
PLEAT_HOST_DEVICE constexpr auto lone_thread(Sequence<P...>) {
  return packed(Dim<Label<'a' + P>, Constant<1>>{}...).template merge<"thread", Label<'a' + P>::name...>();
}

// A grid of Threads with `Lanes` of them side by side along one of two dimensions.
template <int Along, int Lanes, int Threads>
PLEAT_HOST_DEVICE constexpr auto lanes_along() {
  constexpr Constant<Lanes> lanes;
  constexpr Constant<Threads / Lanes> others;
  if constexpr (Along == 0) {
    return packed(dim<"row">(lanes), dim<"column">(others)).template merge<"thread", "column", "row">();
  } else {
    return packed(dim<"row">(others), dim<"column">(lanes)).template merge<"thread", "row", "column">();
  }
}

// Vectors of `width` along a dimension.
struct Access {
  int along;
  int width;
};

// The widest vectors that a tensor's type and a shape's patch allow.
template <class Shape, class AnyTensor>
PLEAT_HOST_DEVICE constexpr Access widest_access() {
  constexpr auto analysis = static_analysis<typename AnyTensor::View>;
  Access best{0, 1};
  for (int p = 0; p != lesser(Shape::rank, AnyTensor::View::rank); ++p) {
    const int most = static_cast<int>(gcd(Shape::patch(p), widest_vector<typename AnyTensor::Element>));
    const int width = analysis.vector_width(p, most);
    if (width >= best.width) best = {p, width};
  }
  return best;
}

}  // namespace detail

// One thread takes the whole tile.
template <class Tile>
using ThreadShape = CopyShape<Tile, Tile, decltype(detail::lone_thread(detail::Iota<Tile::rank>{}))>;

// A thread's elements of a tile, in the vectors in which they were loaded.
template <class T, class Shape, int Along = Shape::rank - 1, int Width = 1>
struct Registers {
  static constexpr int vector_count = Shape::elements / Width;
  Array<Vector<T, Width>, vector_count> vectors;

  PLEAT_HOST_DEVICE static constexpr int element(int vector, int lane) {
    return (vector / pitch * Width + lane) * pitch + vector % pitch;
  }

  PLEAT_HOST_DEVICE constexpr T operator[](int element) const { return vectors[vector_of(element)][lane_of(element)]; }
  PLEAT_HOST_DEVICE constexpr void set(int element, T value) {
    vectors[vector_of(element)].set(lane_of(element), value);
  }

  // The vector along any dimension that starts at this element. Across the loaded ones, it is a transposition.
  template <int OtherAlong, int OtherWidth>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Vector<T, OtherWidth> gather(int first) const {
    if constexpr (OtherAlong == Along && OtherWidth <= Width) {
      return vectors[vector_of(first)].template piece<OtherWidth>(lane_of(first) / OtherWidth);
    } else {
      constexpr int apart = Shape::pitch(OtherAlong);
      Vector<T, OtherWidth> result{};
      PLEAT_UNROLL
      for (int lane = 0; lane < OtherWidth; ++lane) result.set(lane, (*this)[first + lane * apart]);
      return result;
    }
  }

 private:
  static constexpr int pitch = Shape::pitch(Along);
  PLEAT_HOST_DEVICE static constexpr int vector_of(int element) {
    return element / (pitch * Width) * pitch + element % pitch;
  }
  PLEAT_HOST_DEVICE static constexpr int lane_of(int element) { return element / pitch % Width; }
};

}  // namespace pleat
