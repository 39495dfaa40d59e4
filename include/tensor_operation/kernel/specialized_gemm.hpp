// Hopper's GEMM kernel. One block stays on each multiprocessor and takes tile after tile. Its first warpgroups only
// load, and run ahead into the next tile while the others multiply and store.
#pragma once

#include "../epilogue/partial_sums.hpp"
#include "../epilogue/warpgroup_store.hpp"
#include "../pipeline/feeds.hpp"
#include "../pipeline/stage_ring.hpp"
#include "../scheduler/tile_grid.hpp"

namespace pleat::detail {

template <class Atom, GemmConfig Config, class Problem, class FeedA, class FeedB>
class SpecializedGemm {
  using Index = GemmIndex<PartOf<Problem>>;
  using T = typename Atom::Operand;
  static constexpr int m = Config.tile.m;
  static constexpr int n = Config.tile.n;
  static constexpr int k = Config.tile.k;
  static constexpr int loaders = Config.loader_groups;
  static constexpr int multipliers = Config.warps.m * Config.warps.n;
  static constexpr int slabs = m / Config.warps.m / Atom::m;
  static constexpr int columns = n / Config.warps.n;
  static_assert(m == slabs * Atom::m * Config.warps.m, "Each warpgroup's rows must be a multiple of 64.");

  using Ring = StageRing<Config.stages>;
  using Sums = WarpgroupSums<T, slabs, columns>;
  using Store = WarpgroupStore<Sums, columns>;

  PLEAT_HOST_DEVICE static constexpr bool uses(Delivery delivery) {
    return FeedA::delivery == delivery || FeedB::delivery == delivery;
  }
  static constexpr bool stores = uses(Delivery::stores);
  static constexpr bool copies = uses(Delivery::async_copies);
  static constexpr int engine_bytes =
      ((FeedA::delivery == Delivery::copy_engine ? m : 0) + (FeedB::delivery == Delivery::copy_engine ? n : 0)) * k *
      sizeof(T);

  // Shared memory holds the stages, then each multiplier's staging for its stores, then the ring's barriers.
  static constexpr int stage_elements = (m + n) * k;
  static constexpr int staging_start = Config.stages * stage_elements * sizeof(T);
  static constexpr int ring_start = staging_start + multipliers * Store::shared_bytes;

  // Loaders hand the registers that they can spare to the multipliers.
  static constexpr int even_share = 512 / Config.min_blocks / (loaders + multipliers) / 8 * 8;
  static constexpr int loader_registers = stores ? 120 : copies ? 88 : multipliers > 2 ? 32 : 40;
  static constexpr int multiplier_registers =
      lesser(even_share + (even_share - loader_registers) * loaders / multipliers / 8 * 8, 240);
  static constexpr bool trades_registers = even_share < slabs * columns / 2 + 64 && loader_registers < even_share;

 public:
  static constexpr int threads = (loaders + multipliers) * Atom::lanes;
  static constexpr int min_blocks = Config.min_blocks;
  static constexpr int shared_bytes = ring_start + Ring::shared_bytes;
  static constexpr bool starts_early = true;

  PLEAT_HOST_DEVICE SpecializedGemm(const Problem& problem, const FeedA& a, const FeedB& b,
                                    const Splitting<float>& splitting = {})
      : a_(a),
        b_(b),
        problem_(problem),
        grid_(problem, splitting.splits),
        partials_(splitting.partials),
        mode_(choose_store_mode(problem)) {}

  [[nodiscard]] PLEAT_HOST_DEVICE int blocks(int multiprocessors) const {
    const int room = multiprocessors * min_blocks;
    if (grid_.size() <= room) return grid_.size();
    // Phases differ in length, and an even count of blocks would give some blocks all the long ones.
    return problem_.parts() > 1 && room % 2 == 0 ? room - 1 : room;
  }

  PLEAT_DEVICE void operator()(char* shared) const {
    const int group = warp_uniform(divide(thread_index(), Constant<Atom::lanes>{}));
    const Ring ring(shared + ring_start);
    if (thread_index() == 0)
      ring.initialize((int{stores} + int{copies}) * loaders * Atom::lanes + int{engine_bytes > 0}, multipliers * 4);
    sync_block();
    release_next_kernel();
    await_previous_kernel();

    if (group < loaders) {
      if constexpr (trades_registers) lower_registers<loader_registers>();
      if (stores || copies || thread_index() == 0) load(reinterpret_cast<T*>(shared), ring);
    } else {
      if constexpr (trades_registers) raise_registers<multiplier_registers>();
      multiply(shared, ring, group - loaders);
    }
  }

 private:
  PLEAT_DEVICE void load(T* stages, Ring ring) const {
    const int thread = thread_index();
    for (int tile = block_index(); tile < grid_.size(); tile += block_count()) {
      const TileWork<Index> work = grid_[tile];
      const auto gemm = problem_.part(work.part);
      typename FeedA::Cursor a(a_, gemm.a, work.m, work.first_step * k, thread);
      typename FeedB::Cursor b(b_, gemm.b, work.n, work.first_step * k, thread);
      PLEAT_NO_UNROLL
      for (Index left = grid_.steps(work, gemm.k()); left > 0; --left) {
        a.prefetch();
        b.prefetch();
        ring.await_empty();
        T* stage = stages + ring.stage() * stage_elements;
        if (engine_bytes > 0 && thread == 0) mbarrier_arrive_expecting(ring.full(), engine_bytes);
        b.fill(stage + m * k, ring.full());
        a.fill(stage, ring.full());
        if constexpr (copies) mbarrier_arrive_after_copies(ring.full());
        if constexpr (stores) {
          fence_async_proxy();
          mbarrier_arrive(ring.full());
        }
        ring.advance();
      }
    }
    if constexpr (copies) {
      commit_copies();
      await_copies<0>();
    }
  }

  PLEAT_DEVICE void multiply(char* shared, Ring ring, int group) const {
    const int thread = thread_index() & (Atom::lanes - 1);
    const auto place = packed(dim<"m">(Constant<Config.warps.m>{}), dim<"n">(Constant<Config.warps.n>{}))
                           .template merge<"group", "m", "n">()
                           .base_index({group});
    const int row = place[0] * slabs * Atom::m;
    const int column = place[1] * columns;
    Sums sums;

    for (int tile = block_index(); tile < grid_.size(); tile += block_count()) {
      const TileWork<Index> work = grid_[tile];
      const Index steps = grid_.steps(work, problem_.part(work.part).k());
      sums.clear();
      PLEAT_NO_UNROLL
      for (Index step = 0; step < steps; ++step) {
        T* stage = reinterpret_cast<T*>(shared) + ring.stage() * stage_elements;
        ring.await_full();
        if constexpr (copies) fence_async_proxy();
        sums.template multiply<FeedA::contiguous, FeedB::contiguous>(
            shared_tensor(stage, Atom::template tile<m, k, FeedA::contiguous>()), row,
            shared_tensor(stage + m * k, Atom::template tile<n, k, FeedB::contiguous>()), column);
        // With this step's product under way, the last one's stage can go back.
        sums.template await<1>();
        if (step > 0 && thread % 32 == 0) ring.release_previous();
        ring.advance();
      }
      sums.template await<0>();
      if (steps > 0 && thread % 32 == 0) ring.release_previous();

      PLEAT_NO_UNROLL
      for (int slab = 0; slab < slabs; ++slab) {
        const Store store(sums, slab, shared + staging_start + group * Store::shared_bytes, 1 + group, thread);
        const Array<Index, 2> origin{work.m + row + slab * Atom::m, work.n + column};
        if (Config.split_k && partials_.data != nullptr) {
          if constexpr (Config.split_k) store.store_partial_sums(partials_.matrix(work.split, work.part), origin);
        } else {
          store.template store<Config.vector_stores>(problem_.part(work.part), mode_, origin);
        }
      }
    }
  }

  FeedA a_;
  FeedB b_;
  Problem problem_;
  TileGrid<m, n, k, Index> grid_;
  PartialSums<float> partials_;
  StoreMode mode_;
};

}  // namespace pleat::detail
