// The portable GEMM kernel. A block takes one tile, and all its threads both load and multiply: the next tile's loads
// are in flight during the current tile's products, with one barrier a step.
#pragma once

#include "../epilogue/partial_sums.hpp"
#include "../epilogue/staged_store.hpp"
#include "../pipeline/block_gemm.hpp"
#include "../pipeline/operand_loader.hpp"
#include "../scheduler/tile_grid.hpp"

namespace pleat::detail {

template <class Atom, GemmConfig Config, class Problem>
class TiledGemm {
  using Part = PartOf<Problem>;
  using Index = GemmIndex<Part>;
  using T = typename Atom::Operand;
  using Sum = typename Atom::Sum;
  static constexpr int m = Config.tile.m;
  static constexpr int n = Config.tile.n;
  static constexpr int k = Config.tile.k;
  static constexpr int stages = Config.stages;
  static_assert(stages >= 2, "A pipeline has at least two stages.");

  using Product = BlockGemm<Atom, m, n, Config.warps.m, Config.warps.n>;
  using LoaderA = OperandLoader<Atom, typename Part::A, m, k, Product::threads, Config.a_lanes, (stages > 2)>;
  using LoaderB = OperandLoader<Atom, typename Part::B, n, k, Product::threads, Config.b_lanes, (stages > 2)>;
  using Store = StagedStore<Sum, m, Product::chunk_columns, n / Product::chunk_columns, Product::threads>;
  static constexpr bool async = LoaderA::async || LoaderB::async;
  static constexpr int stage_elements = LoaderA::tile_elements + LoaderB::tile_elements;

 public:
  static constexpr int threads = Product::threads;
  static constexpr int min_blocks = Config.min_blocks;
  static constexpr int shared_bytes = greater<int>(stages * stage_elements * sizeof(T), Store::shared_bytes);
  static constexpr bool starts_early = true;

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
    multiply(problem.part(work.part), work, reinterpret_cast<T*>(shared), product);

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
  PLEAT_DEVICE void multiply(const Part& gemm, const TileWork<Index>& work, T* ring, Product& product) const {
    LoaderA a(gemm.a, work.m, work.first_step * k, thread_index());
    LoaderB b(gemm.b, work.n, work.first_step * k, thread_index());
    const auto fetch = [&](T* stage) {
      a.request(stage);
      b.request(stage + LoaderA::tile_elements);
      if constexpr (async) commit_copies();
      keep_order();
    };
    const auto deliver = [&](T* stage) {
      // Address arithmetic can overlap only a matrix unit's products, and its registers may make others wait for loads.
      if constexpr (requires { Atom::takes_vector_unit; }) keep_order();
      a.advance();
      b.advance();
      keep_order();
      a.deliver(stage);
      b.deliver(stage + LoaderA::tile_elements);
    };

    int filling = 0;
    PLEAT_NO_UNROLL
    for (; filling < (stages - 1) * stage_elements; filling += stage_elements) {
      fetch(ring + filling);
      deliver(ring + filling);
    }

    // The last steps fetch tiles that nobody uses. That is cheaper than a branch, and past the operand's end it reads
    // nothing.
    int reading = 0;
    PLEAT_NO_UNROLL
    for (Index left = read_again(grid_).steps(work, gemm.k()); left > 0; --left) {
      if constexpr (async) await_copies<stages - 2>();
      sync_block();
      fetch(ring + filling);
      product.template multiply<LoaderA::contiguous, LoaderB::contiguous>(
          LoaderA::tile_at(ring + reading), LoaderB::tile_at(ring + reading + LoaderA::tile_elements));
      deliver(ring + filling);
      filling = reading;
      reading = reading == (stages - 1) * stage_elements ? 0 : reading + stage_elements;
    }
    if constexpr (async) await_copies<0>();
  }

  TileGrid<m, n, k, Index> grid_;
  StoreMode mode_;
};

}  // namespace pleat::detail
