// Brings an operand's tiles into shared memory, one step of the reduction after another. The operand's type decides
// how: the vectors, the thread map and the tile's layout all come from its analysis.
#pragma once

#include "../../utility/arch/hints.hpp"
#include "../copy/window.hpp"
#include "../kernel/config.hpp"

namespace pleat::detail {

struct LoadPlan {
  Along contiguous;  // In shared memory.
  int lanes_along;   // The dimension along which neighbouring threads read.
  int lanes;
  int team;  // So many of those lanes are neighbours. Teams follow each other across before they do along.
  int patch[2];
};

template <class Atom, class Source>
PLEAT_HOST_DEVICE constexpr LoadPlan plan_load(Array<int, 2> tile, int threads, Along hint, bool whole_lines) {
  constexpr auto analysis = static_analysis<typename Source::View>;
  constexpr int row = 0;
  constexpr int k = 1;
  const int each = tile[row] * tile[k] / threads;
  const int most = lesser(widest_vector<typename Source::Element>, each);
  const int widths[] = {analysis.vector_width(row, lesser(most, tile[row])),
                        analysis.vector_width(k, lesser(most, tile[k]))};

  int along = static_cast<int>(hint);
  if (widths[row] != widths[k]) {
    along = widths[row] > widths[k] ? row : k;
  } else if (analysis.dims[1 - along].step.is(1)) {
    along = 1 - along;
  }
  const int across = 1 - along;
  const int width = widths[along];

  // A thread's scalars lie across the lanes, and should leave for shared memory as vectors. wgmma reads either order
  // at the same speed, and other atoms prefer k.
  const bool turns = width == 1 && along == k && requires { Atom::asynchronous; };
  Along contiguous = turns || (width > 1 && along == row) ? Along::row : Along::k;
  if (!Atom::reads(contiguous)) contiguous = contiguous == Along::k ? Along::row : Along::k;

  LoadPlan plan{contiguous, along, 0, 0, {1, 1}};
  plan.patch[along] = width;
  const int room = lesser(each / width, tile[across]);
  if (static_cast<int>(contiguous) == across) {
    plan.patch[across] = lesser(room, widest_vector<typename Atom::Operand>);
  } else if (width == 1 || across == k) {
    plan.patch[across] = analysis.rigid_run(across, room);  // One evaluation of the view serves a whole run.
  }

  // Vectors cover whole lines, or even parts of them. Scalars take a warp's width, which leaves each thread few places
  // across.
  const int line = width > 1 ? static_cast<int>(gcd(tile[along] / width, threads)) : lesser(tile[along], threads);
  plan.lanes = width > 1 || (whole_lines && (line == threads || requires { Atom::transposing_lanes; }) &&
                             tile[along] % line == 0)
                   ? line
                   : lesser(line, greater(32, threads / (tile[across] / plan.patch[across])));
  plan.team = plan.lanes;
  if constexpr (requires { Atom::transposing_lanes; }) {
    // Outside a run, each of a thread's k costs an evaluation of the view in every step. So it takes more rows instead.
    const int pair = 4 / sizeof(typename Atom::Operand);
    if (along == row && width > 1 && pair == 2 && tile[k] <= pair * threads &&
        plan.patch[k] > greater(analysis.rigid_run(k, room), pair)) {
      plan.patch[k] = pair;
      plan.lanes = plan.team = threads / (tile[k] / pair);
    }
    if (along == row && plan.patch[k] < widest_vector<typename Atom::Operand>) {
      plan.team = lesser(plan.lanes, Atom::transposing_lanes);
    }
  } else if (along == row && contiguous == Along::k && width > 1 && width <= 8) {
    plan.team = 8 / width;  // The swizzle repeats after eight rows.
  } else if (requires { Atom::asynchronous; } && along == row && hint == Along::k && width == 2 && most == 8) {
    // These pairs are the taps of a filter, so the next in memory are those of the next pixel.
    plan.lanes = lesser(threads / 16, 16);
    plan.team = 4;
  }
  return plan;
}

template <int Along, int Lanes, int Team, int Threads>
PLEAT_HOST_DEVICE constexpr auto loading_threads() {
  if constexpr (Team == Lanes) {
    return lanes_along<Along, Lanes, Threads>();
  } else {
    return packed(dim<"row">(Constant<Lanes>{}), dim<"k">(Constant<Threads / Lanes>{}))
        .template unmerge<"row">(dim<"team">(Constant<Lanes / Team>{}), dim<"row">(Constant<Team>{}))
        .template merge<"thread", "team", "k", "row">();
  }
}

template <class Atom, class Source, int Rows, int Depth, int Threads, Along Hint, bool MayCopyAsync,
          bool WholeLines = false>
class OperandLoader {
  using T = typename Atom::Operand;
  using Index = typename Source::View::Index;
  static constexpr LoadPlan plan = plan_load<Atom, Source>({Rows, Depth}, Threads, Hint, WholeLines);
  using Shape = CopyShape<Extents<Rows, Depth>, Extents<plan.patch[0], plan.patch[1]>,
                          decltype(loading_threads<plan.lanes_along, plan.lanes, plan.team, Threads>())>;
  static_assert(Shape::threads == Threads, "The vectors of a tile's line must divide the threads that load it.");
  using From = Window<Shape, Source>;

 public:
  static constexpr Along contiguous = plan.contiguous;
  using Tile = SharedTensor<T, decltype(Atom::template tile<Rows, Depth, contiguous>())>;
  static constexpr int tile_elements = round_up(int{typename Tile::View{}.span()}, 128 / int{sizeof(T)});

 private:
  using To = Window<Shape, Tile>;
  static constexpr bool admits = requires { &Atom::template admit<1>; };

 public:
  // Asynchronous copies neither convert nor transpose, and move at least 4 bytes.
  static constexpr bool async = MayCopyAsync && !admits && !is_shared<Source> && !is_computed<Source> &&
                                same<typename Source::Element, T> && From::width * sizeof(T) >= 4 &&
                                (From::width == 1 || (From::along == To::along && From::width <= To::width));

  // A thread's instructions for each tile.
  static constexpr int loads = From::Values::vector_count;
  static constexpr int stores = To::Values::vector_count;

  PLEAT_DEVICE static Tile tile_at(T* stage) {
    constexpr typename Tile::View view{};  // clang 15 crashes on building it in place.
    return {stage, view};
  }

  PLEAT_DEVICE OperandLoader(const Source& source, int64 row, int64 k, int thread)
      : from_(kept(source), {static_cast<Index>(row), static_cast<Index>(k)}, with_uniform_wave(thread)),
        thread_(thread) {
    from_.template settle_along<0>();
  }

  // Starts the current tile on its way to `stage`, which nobody may be reading if the copy is asynchronous.
  PLEAT_DEVICE void request([[maybe_unused]] T* stage) {
    if constexpr (async) {
      const To to(tile_at(stage), {0, 0}, thread_);
      PLEAT_UNROLL
      for (int v = 0; v < From::Values::vector_count; ++v) {
        const int element = From::Values::element(v, 0);
        const auto at = from_.locate(element);
        copy_async<From::width>(stage + to.locate(element).offset, from_.tensor().buffer(), at.offset, at.valid,
                                at.displacement);
      }
    } else {
      if constexpr (is_computed<Source>) from_.template move<1>(owed_tiles_ * Depth);
      owed_tiles_ = 0;
      pending_ = from_.start_load();
    }
  }

  // A computed operand is still read when it is delivered, so it moves only at the next request.
  PLEAT_DEVICE void advance(int tiles = 1) {
    if constexpr (is_computed<Source>) {
      owed_tiles_ += tiles;
    } else {
      from_.template move<1>(tiles * Depth);
    }
  }

  PLEAT_DEVICE void fetch(T* stage, int tiles = 1) {
    request(stage);
    advance(tiles);
  }

  // The next deliver() finds its places in the stage anew, so they take no registers meanwhile.
  PLEAT_DEVICE void forget_places() { thread_ = known_from_here(thread_) & (Threads - 1); }

  // Ends what request() began, but for the wait of an asynchronous copy.
  PLEAT_DEVICE void deliver([[maybe_unused]] T* stage) const {
    if constexpr (!async) {
      const typename From::Values values = from_.finish_load(pending_);
      if constexpr (requires { requires Atom::keeps_remainders; }) {
        Registers<T, Shape, From::along, From::width> high;
        Registers<T, Shape, From::along, From::width> low;
        PLEAT_UNROLL
        for (int v = 0; v < values.vector_count; ++v) {
          const auto parts = split_for_tf32(values.vectors[v]);
          high.vectors[v] = parts[0];
          low.vectors[v] = parts[1];
        }
        const auto tile = shared_tensor(stage, Atom::template remainders<Rows>());
        To(tile_at(stage), {0, 0}, thread_).store(high);
        Window<Shape, Plain<decltype(tile)>>(tile, {0, 0}, thread_).store(low);
      } else if constexpr (admits || requires { Atom::transposing_lanes; }) {
        store_in_lds(stage, values);
      } else {
        To(tile_at(stage), {0, 0}, thread_).store(values);
      }
    }
  }

 private:
  // As a loop constant, a pointer would no longer be known to lead to shared memory.
  PLEAT_DEVICE static decltype(auto) kept(const Source& source) {
    if constexpr (is_shared<Source> || is_computed<Source>) {
      return Source{source};
    } else {
      return loop_constant(source);
    }
  }

  // AMD's compiler finds neither the shortest way to transpose halves nor the fewest addresses.
  PLEAT_DEVICE void store_in_lds(T* stage, const typename From::Values& values) const {
    const int own = To(tile_at(stage), {0, 0}, thread_).locate(0).offset;
    PLEAT_UNROLL
    for (int v = 0; v < To::Values::vector_count; ++v) {
      const int first = To::Values::element(v, 0);
      auto vector = convert<T>(values.template gather<To::along, To::width>(first));
      if constexpr (sizeof(T) == 2 && same<typename Source::Element, T> && (From::along == 0 || From::width == 1) &&
                    To::along == 1 && To::width > 1) {
        PLEAT_UNROLL
        for (int w = 0; w < vector.word_count; ++w) {
          vector.words[w] = join_halves(values[first + 2 * w].bits, values[first + 2 * w + 1].bits);
        }
      }
      if constexpr (admits) vector = Atom::admit(vector);
      shared_store(Atom::address(tile_at(stage), own,
                                 {Shape::template distance<0>(Shape::template ordinal<0>(first)),
                                  Shape::template distance<1>(Shape::template ordinal<1>(first))}),
                   vector);
    }
  }

  From from_;
  typename From::Pending pending_;
  int owed_tiles_ = 0;
  int thread_;
};

}  // namespace pleat::detail
