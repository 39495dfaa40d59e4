// Hopper's GEMM kernel. One block stays on each multiprocessor and takes tile after tile. Its first warpgroups only
// load, and run ahead into the next tile while the others multiply and store.
#pragma once

#include "../epilogue/partial_sums.hpp"
#include "../epilogue/warpgroup_store.hpp"
#include "../pipeline/feeds.hpp"
#include "../pipeline/stage_ring.hpp"
#include "../scheduler/tile_grid.hpp"
#include "../view/shifts.hpp"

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

  // A shifted product reads a little past its tile of A. That spoils the tile's last rows, so the next tile redoes
  // them.
  static constexpr bool shifted = requires { requires Problem::shifted; };
  static constexpr int a_elements = (m + (shifted ? shift_limit : 0)) * k;

  // Shared memory holds the stages, then each multiplier's staging for its stores, then the ring's barriers.
  static constexpr int stage_elements = a_elements + n * k;
  static constexpr int staging_start = Config.stages * stage_elements * sizeof(T);
  static constexpr int ring_start = staging_start + multipliers * Store::shared_bytes;

  // Warpgroups start with even shares of the registers. Then loaders take what they need, and multipliers the rest.
  static constexpr int gathered =
      ((FeedA::delivery == Delivery::stores ? m : 0) + (FeedB::delivery == Delivery::stores ? n : 0)) * k /
      (loaders * Atom::lanes);
  static constexpr int even_share = 512 / Config.min_blocks / (loaders + multipliers) / 8 * 8;
  static constexpr int all_shares = even_share * (loaders + multipliers);
  static constexpr int most_for_loaders = (all_shares - multipliers * (slabs * columns / 2 + 40)) / loaders;
  static constexpr int loader_registers = lesser(stores ? 64 + gathered : copies ? 88 : 40, most_for_loaders) / 8 * 8;
  static constexpr int multiplier_registers =
      lesser((all_shares - loaders * loader_registers) / multipliers / 8 * 8, 240);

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
        grid_(problem, splitting.splits, overlap(problem)),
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
      take_registers<loader_registers>();
      if (stores || copies || thread_index() == 0) load(reinterpret_cast<T*>(shared), ring);
    } else {
      take_registers<multiplier_registers>();
      multiply(shared, ring, group - loaders);
    }
  }

 private:
  template <int Count>
  PLEAT_DEVICE static void take_registers() {
    if constexpr (Count < even_share) lower_registers<Count>();
    if constexpr (Count > even_share) raise_registers<Count>();
  }

  PLEAT_HOST_DEVICE static int overlap([[maybe_unused]] const Problem& problem) {
    if constexpr (shifted) return problem.longest_shift();
    return 0;
  }

  [[nodiscard]] PLEAT_DEVICE auto walk_of([[maybe_unused]] int part) const {
    if constexpr (shifted) {
      return problem_.shifts(part);
    } else {
      return NoShifts{};
    }
  }

  // Each gather takes the next stage's place for A. With shifts that lags behind the ring, so it is free by then too.
  PLEAT_DEVICE static int next_place(int place, const Ring& ring) {
    return !shifted ? ring.stage() : place + 1 == Config.stages ? 0 : place + 1;
  }

  PLEAT_DEVICE void load(T* stages, Ring ring) const {
    const int thread = thread_index();
    int place = 0;
    for (int tile = block_index(); tile < grid_.size(); tile += block_count()) {
      const TileWork<Index> work = grid_[tile];
      const auto gemm = problem_.part(work.part);
      auto walk = walk_of(work.part);
      typename FeedA::Cursor a(a_, gemm.a, work.m, work.first_step * k, thread);
      typename FeedB::Cursor b(b_, gemm.b, work.n, work.first_step * k, thread);

      const auto step = [&](bool gathers) {
        ring.await_empty();
        if (engine_bytes > 0 && thread == 0) mbarrier_arrive_expecting(ring.full(), engine_bytes);
        b.fill(stages + ring.stage() * stage_elements + a_elements, ring.full());
        if (gathers) {
          place = next_place(place, ring);
          a.fill(stages + place * stage_elements, ring.full());
          a.advance(1);
          if constexpr (stores) fence_async_proxy();
        }
        if constexpr (copies) mbarrier_arrive_after_copies(ring.full());
        if constexpr (stores) mbarrier_arrive(ring.full());
        b.advance(walk.advance());
        ring.advance();
      };
      PLEAT_NO_UNROLL
      for (Index left = grid_.steps(work, gemm.k()); left > 0; --left) {
        a.prefetch();
        b.prefetch();
        step(true);
        while (!walk.gathers_now()) step(false);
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
    T* stages = reinterpret_cast<T*>(shared);
    Sums sums;
    int place_of_a = 0;

    for (int tile = block_index(); tile < grid_.size(); tile += block_count()) {
      const TileWork<Index> work = grid_[tile];
      auto walk = walk_of(work.part);
      const Index steps = walk.steps(grid_.steps(work, problem_.part(work.part).k()));
      sums.clear();
      PLEAT_NO_UNROLL
      for (Index step = 0; step < steps; ++step) {
        if (walk.gathers_now()) place_of_a = next_place(place_of_a, ring);
        ring.await_full();
        if constexpr (copies) fence_async_proxy();
        sums.template multiply<FeedA::contiguous, FeedB::contiguous>(
            shared_tensor(stages + place_of_a * stage_elements, Atom::template tile<m, k, FeedA::contiguous>()),
            row + walk.shift(),
            shared_tensor(stages + ring.stage() * stage_elements + a_elements,
                          Atom::template tile<n, k, FeedB::contiguous>()),
            column);
        // With this step's product under way, the last one's stage can go back.
        sums.template await<1>();
        if (step > 0 && thread % 32 == 0) ring.release_previous();
        ring.advance();
        walk.advance();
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
          store.template store<Config.vector_stores>(results_of(work), mode_, origin);
        }
      }
    }
  }

  [[nodiscard]] PLEAT_DEVICE auto results_of(const TileWork<Index>& work) const {
    const auto whole = problem_.part(work.part);
    if constexpr (shifted) {
      const auto sound = whole.c.view.template slice<"pixel">(0_c, lesser(whole.m(), work.m + grid_.row_step()));
      return gemm(whole.a, whole.b, whole.c.seen_as(sound), whole.epilogue);
    } else {
      return whole;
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
