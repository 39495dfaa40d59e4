// The portable GEMM kernel. A block takes one tile: a pipeline sums it, and the sums leave through shared memory.
#pragma once

#include "../epilogue/partial_sums.hpp"
#include "../epilogue/staged_store.hpp"
#include "../pipeline/buffered.hpp"
#include "../pipeline/first_try.hpp"
#include "../pipeline/unbuffered.hpp"
#include "../scheduler/tile_grid.hpp"

namespace pleat::detail {

template <class Atom, GemmConfig Config, class Problem,
          template <class, GemmConfig, class, class> class Loop = Buffered>
class TiledGemm {
  using Part = PartOf<Problem>;
  using Index = GemmIndex<Part>;
  using Sum = typename Atom::Sum;
  static constexpr int m = Config.tile.m;
  static constexpr int n = Config.tile.n;
  static constexpr int k = Config.tile.k;

  using FirstAtom = typename FirstTry<Atom>::Type;
  static constexpr bool may_retry = !same<FirstAtom, Atom>;
  using MainLoop = Loop<FirstAtom, Config, typename Part::A, typename Part::B>;
  using LastLoop = Choose<may_retry, Unbuffered<Atom, Config, typename Part::A, typename Part::B>, MainLoop>;
  static_assert(Pipeline<MainLoop, typename Part::A, typename Part::B, TileSteps<Index, k>>);
  using Product = typename LastLoop::Product;
  using Store = StagedStore<Sum, m, Product::chunk_columns, n / Product::chunk_columns, Product::threads>;

 public:
  static constexpr int threads = Product::threads;
  static constexpr int min_blocks = Config.min_blocks;
  static constexpr int shared_bytes =
      greater(greater(MainLoop::shared_bytes, LastLoop::shared_bytes), Store::shared_bytes);
  static constexpr bool starts_early = true;
  static_assert(shared_bytes <= most_shared_bytes, "The stages need more shared memory than a block can have.");
  static_assert(threads <= 1024, "A block has at most 1,024 threads.");
  static_assert(Config.loader_groups == 1 && !Config.loaders_take_turns && !Config.gathers_whole_rows,
                "Only Wgmma's kernel has loaders of their own to configure.");

  Problem problem;
  PartialSums<Sum> partials;

  // `alignment` is the result's, in bytes.
  PLEAT_HOST_DEVICE constexpr TiledGemm(const Problem& whole, int alignment, const Splitting<Sum>& splitting = {})
      : problem(whole),
        partials(splitting.partials),
        grid_(whole, splitting.splits),
        mode_(choose_store_mode(whole, alignment)) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return grid_.size(); }

  PLEAT_DEVICE void operator()(char* shared) const {
    const int thread = thread_index();
    const TileWork<Index> work = loop_constant(grid_[block_index()]);
    Product product(thread);
    await_previous_kernel();
    if constexpr (may_retry) {
      typename MainLoop::Product attempt(thread);
      multiply<MainLoop>(problem.part(work.part), work, shared, attempt);
      if (!accept<FirstAtom>(attempt, product, shared)) {
        multiply<LastLoop>(read_again(problem).part(work.part), work, shared, product);
      }
    } else {
      multiply<MainLoop>(problem.part(work.part), work, shared, product);
    }

    const Array<Index, 2> origin{work.m, work.n};
    auto* stage = reinterpret_cast<Sum*>(shared);
    if constexpr (Config.split_k) {
      if (partials.data != nullptr) {
        Store::template store_as<1, 4>(partials.matrix(work.split, work.part), NoEpilogue{}, origin, stage, thread,
                                       product);
        return;
      }
    }
    Store::template store<Config.vector_stores>(read_again(problem).part(work.part), read_again(mode_), origin, stage,
                                                thread, product);
  }

 private:
  template <class AnyLoop>
  PLEAT_DEVICE void multiply(const Part& gemm, const TileWork<Index>& work, char* shared,
                             typename AnyLoop::Product& product) const {
    const TileSteps<Index, k> tile{work.m, work.n, work.first_step, read_again(grid_).split_steps(), gemm.k()};
    AnyLoop::run(gemm.a, gemm.b, tile, shared, product);
  }

  TileGrid<m, n, k, Index> grid_;
  StoreMode mode_;
};

}  // namespace pleat::detail
