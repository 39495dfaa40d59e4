// Hopper's GEMM kernel. One block stays on each multiprocessor and takes tile after tile. Its first warpgroups only
// load, and run ahead into the next tile while the others multiply and store.
#pragma once

#include "../../atom/wgmma.hpp"
#include "../../epilogue/partial_sums.hpp"
#include "../../epilogue/warpgroup_store.hpp"
#include "../../feed/tma_loaders.hpp"
#include "../../pipeline/team_turns.hpp"
#include "../../pipeline/tile_mapper.hpp"
#include "border_mender.hpp"
#include "resources.hpp"
#include "tiles.hpp"

namespace pleat::detail {

template <class Atom, GemmConfig Config, class Problem, class LoaderA, class LoaderB, class AnyTallies = NoTallies,
          class Mapper = NoMapper, class Mender = NoMender>
class HopperGemm {
  using Index = GemmIndex<PartOf<Problem>>;
  using T = typename Atom::Operand;
  static constexpr int m = Config.tile.m;
  static constexpr int n = Config.tile.n;
  static constexpr int k = Config.tile.k;
  static constexpr int loaders = Config.loader_groups;
  static constexpr int teams = Config.teams;
  static constexpr int multipliers = Config.warps.m * Config.warps.n;  // Of one team.
  static constexpr int slabs = m / Config.warps.m / Atom::m;
  static constexpr int columns = n / Config.warps.n;
  static_assert(m == slabs * Atom::m * Config.warps.m, "Each warpgroup's rows must be a multiple of 64.");

  // Then the second group of loaders maps each tile of A, before the multipliers get it.
  static constexpr bool maps = !same<Mapper, NoMapper>;
  using Ring = StageRing<Config.stages, maps>;
  using Sums = WarpgroupSums<Atom, slabs, columns>;
  using Result = typename PartOf<Problem>::C::Element;
  using Store =
      WarpgroupStore<Sums, columns, slabs, Choose<sizeof(Result) == 2, typename PartOf<Problem>::Epilogue, NoEpilogue>>;

  PLEAT_HOST_DEVICE static constexpr bool uses(Delivery delivery) {
    return LoaderA::delivery == delivery || LoaderB::delivery == delivery;
  }
  static constexpr bool stores = uses(Delivery::stores);
  static constexpr bool copies = uses(Delivery::async_copies);
  // Finding a step's boxes takes one thread longer than a small tile's product, so warps take turns at it. With more of
  // them than stages, one could get two laps ahead, which a barrier cannot tell apart.
  static constexpr int issuers = stores || copies ? 0 : lesser(Config.stages, 4);
  static constexpr bool turns = Config.loaders_take_turns;
  static_assert(!turns || (loaders == 2 && stores), "Only two groups that gather can take turns.");

  // Only a correlation has the member `shifted`, and so only its tiles can be short.
  static constexpr bool shifted = requires { requires Problem::shifted; };
  static constexpr bool short_tiles = shifted || (LoaderA::takes_fewer_rows && requires { Problem::shifted; });
  // Threads that gather have no register to spare for either.
  static constexpr bool may_descend = requires { Problem::shifted; } && !stores;
  static constexpr bool may_keep = may_descend && LoaderB::delivery == Delivery::tma && may_keep_filter(Config);
  static constexpr bool carries = !same<AnyTallies, NoTallies> && carries_tallies(Config, sizeof(Result));
  static constexpr bool sums_a_norm = has_norm<typename PartOf<Problem>::Epilogue>;
  using Places =
      SharedPlaces<T, Config, shifted, may_keep, Store::shared_bytes,
                   carries ? bytes_to_carry_tallies(sums_a_norm ? 2 * columns : columns) : 0, Ring::shared_bytes>;
  static constexpr bool skips_taps = issuers > 0 && requires { requires Problem::has_taps && !Problem::shifted; };
  static constexpr bool may_join = requires(LoaderA a) { a.seam.joined; };
  static constexpr bool rechecks = requires(Problem whole) { whole.filter.real; };
  static constexpr bool pads_channels =
      issuers > 0 && !Atom::diagonal && skips_half_steps(Config) && requires { Problem::shifted; };
  using Tiles = HopperTiles<Config, Index, Places, may_descend, skips_taps>;
  using Work = typename Tiles::Work;
  using Turns = TeamTurns<teams>;
  using Registers = RegisterShares<Config, LoaderA::delivery, LoaderB::delivery, maps>;

 public:
  static constexpr int threads = (loaders + teams * multipliers) * Atom::lanes;
  static constexpr int min_blocks = Config.min_blocks;
  static constexpr int shared_bytes = Places::bytes;
  static constexpr bool starts_early = true;
  static_assert(Config.stages >= 2, "A pipeline has at least two stages.");
  static_assert(shared_bytes <= most_shared_bytes, "The stages need more shared memory than a block can have.");
  static_assert(loaders >= 1 && threads <= 1024, "A block has a group of loaders, and at most 1,024 threads.");

  Problem problem;
  PartialSums<float> partials;
  AnyTallies tallies;
  Mapper mapper;

  // `alignment` is the result's, in bytes.
  PLEAT_HOST_DEVICE constexpr HopperGemm(const Problem& whole, const LoaderA& a, const LoaderB& b, int alignment,
                                         const TileOptions& options = {.rows = m}, const PartialSums<float>& sums = {},
                                         const TallyLayout& tallied = {}, const Mapper& map = {},
                                         const Mender& mender = {})
      : problem(whole),
        partials(sums),
        tallies(tallied),
        mapper(map),
        mender_(mender),
        // Shifts read the zeros past A's last row, and a recheck would find NaNs past B's.
        a_(shifted ? a.fitted_to(m, m) : a.fitted_to(whole.part(0).m(), options.rows)),
        b_(b.fitted_to(rechecks ? n : whole.part(0).n(), n)),
        tiles_(whole, options),
        mode_(choose_store_mode<Config.vector_stores>(whole, alignment, options.rows)) {
    if (carries && tallied.exists()) require_vectors_to_carry_tallies(mode_);
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks(int multiprocessors) const {
    return tiles_.blocks(multiprocessors);
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr TensorMapShapes map_shapes() const {
    TensorMapShapes shapes{};
    if constexpr (LoaderA::delivery == Delivery::tma) shapes[0] = a_.shape(problem.part(0).a.view);
    if constexpr (may_join) {
      if (a_.seam.exists()) {
        shapes[0].lengths[0] = a_.seam.first_channels;
        shapes[1] = a_.shape(a_.seam.joined);
      }
    }
    if constexpr (LoaderB::delivery == Delivery::tma) shapes[2] = b_.shape(problem.part(0).b.view);
    return shapes;
  }

  PLEAT_DEVICE void operator()(char* shared, const TensorMaps& tensor_maps) const {
    const int warp = warp_uniform(divide(thread_index(), 32_c));
    const int group = divide(warp, 4_c);
    const Places places(shared);
    const Ring ring(places.ring(), tiles_.stages());
    constexpr int fillers = (int{stores} + int{copies}) * loaders * Atom::lanes + int{uses(Delivery::tma)};
    if (thread_index() == 0) {
      if constexpr (LoaderA::delivery == Delivery::tma) prefetch_map(tensor_maps[0]);
      if constexpr (may_join) {
        if (a_.seam.exists()) prefetch_map(tensor_maps[1]);
      }
      if constexpr (LoaderB::delivery == Delivery::tma) prefetch_map(tensor_maps[2]);
      if constexpr (may_keep) mbarrier_init(places.kept_barrier(), 1);
      Turns(places.team_barriers(), 0).initialize(multipliers * 4);
      ring.initialize(fillers, multipliers * 4);
    }
    sync_block();
    release_next_kernel();

    if (maps && group == 1) {
      Registers::take_a_mappers();
      if constexpr (maps) mapper.with_functor([&](const auto& functor) PLEAT_INLINED { map(functor, places, ring); });
    } else if (group < loaders) {
      Registers::take_a_loaders();
      if (issuers == 0 || (warp < issuers_in(ring) && thread_index() % 32 == 0)) load(places, ring, tensor_maps, warp);
    } else {
      Registers::take_a_multipliers();
      await_previous_kernel();
      multiply(places, ring, group - loaders);
    }
  }

 private:
  // Where tiles are short, finding one takes longer than its steps. Then issuers take whole tiles in turn.
  [[nodiscard]] PLEAT_DEVICE bool issues_tiles(const Ring& ring) const {
    return teams > 1 && issuers > 2 && 2 * tiles_.stages_of_each() < ring.stages();
  }
  [[nodiscard]] PLEAT_DEVICE int issuers_in(const Ring& ring) const {
    return lesser(issuers, issues_tiles(ring) && 3 * tiles_.stages_of_each() >= ring.stages() ? 3 : ring.stages());
  }

  PLEAT_DEVICE void skip_tiles(int count, Ring& ring, int& place) const {
    ring.skip(count * tiles_.stages_of_each());
    if constexpr (shifted) place = (place + count * tiles_.gathers()) % ring.stages();
  }

  [[nodiscard]] PLEAT_DEVICE auto gemm_of(const Work& work) const {
    const auto whole = problem.part(work.part);
    Index end = work.m + tiles_.rows();
    const auto c = cut_off<short_tiles>(whole.c, end);
    if constexpr (shifted) end += problem.longest_shift();
    return gemm(cut_off<(short_tiles && LoaderA::delivery != Delivery::tma)>(whole.a, end), whole.b, c, whole.epilogue);
  }

  // A has a place for each stage, and takes them no faster. So when a stage is empty, the next place is free too.
  PLEAT_DEVICE static int next_place(int place, const Ring& ring) {
    return !shifted ? ring.stage() : place + 1 == ring.stages() ? 0 : place + 1;
  }

  template <class B>
  PLEAT_DEVICE void load_kept(const Places& places, const TensorMap& map, const B& b, const Work& work) const {
    typename LoaderB::template Cursor<B> cursor(b_, map, b, work.n, 0, 0);
    mbarrier_arrive_expecting(places.kept_barrier(), tiles_.steps() * cursor.tma_bytes());
    PLEAT_NO_UNROLL
    for (int step = 0; step < tiles_.steps(); ++step, cursor.advance(1))
      cursor.fill(places.b(step), places.kept_barrier());
  }

  // A group that waits its turn still arrives at each stage, since a barrier cannot tell apart laps that are two apart.
  PLEAT_DEVICE void load(const Places& places, Ring ring, const TensorMaps& tensor_maps, int warp) const {
    const int thread = issuers > 0 ? 0 : thread_index();
    const bool kept = tiles_.keep_filter();
    const bool by_tiles = issues_tiles(ring);
    const int step_issuers = by_tiles ? 1 : issuers_in(ring);
    const int tile_issuers = by_tiles ? issuers_in(ring) : 1;
    const int first = block_index() + (by_tiles ? warp * block_count() : 0);
    int place = 0;
    int waits = turns ? divide(warp, 4_c) : 0;         // The gathers before this group's next.
    int passes = issuers > 0 && !by_tiles ? warp : 0;  // The steps before this issuer's next.
    for (int tile = first; tile < tiles_.size(); tile += tile_issuers * block_count()) {
      if (by_tiles) skip_tiles(tile == first ? warp : tile_issuers - 1, ring, place);
      const Work work = tiles_.work(problem, tile);
      const auto gemm = gemm_of(work);
      auto walk = walk_of(problem, work.part);
      const auto start = [&](Delivery by) { return (work.first_step + (by == Delivery::tma ? 0 : waits)) * k; };
      typename LoaderA::template Cursor<decltype(gemm.a)> a(a_, tensor_maps[0], gemm.a, work.m,
                                                            start(LoaderA::delivery), thread);
      typename LoaderB::template Cursor<decltype(gemm.b)> b(b_, tensor_maps[2], gemm.b, work.n,
                                                            start(LoaderB::delivery), thread);
      // The first tile's addresses take as long as a small problem's products, so they are found before the wait.
      if (tile == first) {
        await_previous_kernel();
        if constexpr (may_keep) {
          if (kept && thread_index() == (issuers > 1 && !by_tiles ? 32 : 0))
            load_kept(places, tensor_maps[2], gemm.b, work);
        }
      }
      const auto step = [&](int tma_bytes, bool own, const auto& fill_a) {
        if (passes == 0) {
          ring.await_empty();
          if (uses(Delivery::tma) && thread == 0) mbarrier_arrive_expecting(ring.full(), tma_bytes);
          if (!kept && (own || LoaderB::delivery == Delivery::tma)) b.fill(places.b(ring.stage()), ring.full());
          fill_a();
          if constexpr (copies) mbarrier_arrive_after_copies(ring.full());
          if constexpr (stores) mbarrier_arrive(ring.full());
        }
        if constexpr (issuers > 0) passes = (passes == 0 ? step_issuers : passes) - 1;
        b.advance(walk.advance());
        ring.advance();
      };
      const auto gather = [&]<bool Own>() {
        place = next_place(place, ring);
        step(a.tma_bytes() + (kept ? 0 : b.tma_bytes()), Own, [&] {
          if constexpr (Own || LoaderA::delivery == Delivery::tma) a.fill(places.a(place), ring.full());
        });
        a.advance(1);
        if constexpr (shifted) {
          while (!kept && !walk.gathers_now()) step(b.tma_bytes(), false, [] {});
        }
      };

      Index left = work.steps;
      PLEAT_NO_UNROLL
      for (; left > waits; left -= waits + 1, waits = int{turns}) {
        a.prefetch();
        b.prefetch();
        if constexpr (turns) {
          if (waits > 0) gather.template operator()<false>();
        }
        gather.template operator()<true>();
      }
      if constexpr (turns) {
        if (left > 0) {
          gather.template operator()<false>();
          waits = 0;
        }
      }
    }
    if constexpr (copies) {
      commit_copies();
      await_copies<0>();
    }
  }

  template <class Functor>
  PLEAT_DEVICE void map(const Functor& functor, const Places& places, Ring ring) const {
    const int thread = thread_index() & (Atom::lanes - 1);
    const auto row_of = [&](int tile) { return tiles_.work(problem, lesser(tile, tiles_.size() - 1)).m; };
    Array<int, 2> next{row_of(block_index()), 0};
    await_previous_kernel();
    auto next_extras = mapper.fetch(next, thread);
    PLEAT_NO_UNROLL
    for (int tile = block_index(); tile < tiles_.size(); ring.advance()) {
      const Array<int, 2> origin = next;
      const auto extras = next_extras;
      next[1] += k;
      if (next[1] == tiles_.gathers() * k) next = {row_of(tile += block_count()), 0};
      next_extras = mapper.fetch(next, thread);
      ring.await_filled();
      mapper.map(functor, places.a(ring.stage()), origin, thread, extras);
      ring.pass_on();
    }
  }

  template <class Own>
  [[nodiscard]] PLEAT_DEVICE auto tally_of(Own& own, const Work& work, [[maybe_unused]] Array<Index, 2> origin) const {
    if constexpr (carries) {
      const Index first = origin[0];
      const Index end = lesser(lesser(first + slabs * Atom::m, work.m + tiles_.rows()), tallies.rows());
      const CarriedTallies::Run run(own, work.part, first, end - first);
      const auto is_real = [this, first](int row) { return tallies.lies_in_a_line(first + row); };
      if constexpr (sums_a_norm) {
        const auto& norm = problem.epilogue.norm;
        return CarriedNormSums<Result, slabs, columns, Store::vector_chunk, decltype(norm.gate), decltype(is_real)>(
            run, is_real, norm, gemm_of(work).c, origin);
      } else {
        return CarriedMoments(run, is_real);
      }
    } else {
      return own.of_part(work.part);
    }
  }

  PLEAT_INLINED PLEAT_DEVICE void multiply(const Places& places, Ring ring, int group) const {
    const int thread = thread_index() & (Atom::lanes - 1);
    const auto place = numbering(dim<"team">(Constant<teams>{}), dim<"m">(Constant<Config.warps.m>{}),
                                 dim<"n">(Constant<Config.warps.n>{}))
                           .base_index({group});
    const int team = teams > 1 ? place[0] : 0;
    const int row = place[1] * slabs * Atom::m;
    const int column = place[2] * columns;
    const int first = block_index() + team * block_count();
    Turns team_turns(places.team_barriers(), team);
    Sums sums;
    sums.clear();
    const Store store(sums, places.staging(group), 1 + group, thread);
    decltype(auto) own = own_tallies<carries>(tallies, places.tallies(ring.stages(), group), thread, tiles_.descend());
    const bool kept = tiles_.keep_filter();
    int place_of_a = 0;

    for (int tile = first; tile < tiles_.size(); tile += teams * block_count(), team_turns.advance()) {
      if constexpr (teams > 1) skip_tiles(tile == first ? team : teams - 1, ring, place_of_a);
      const Work work = tiles_.work(problem, tile);
      auto walk = walk_of(problem, work.part);
      const Index steps = teams > 1 ? tiles_.steps() : walk.steps(work.steps);
      // Negative if B is not kept, which saves the loop a register.
      int kept_place = kept ? static_cast<int>(work.first_step) : -1;
      HalfSteps half_steps = tiles_.half_steps(work);
      bool half = false;
      auto mender = mender_.cursor(problem, work, row, thread);
      const Array<Index, 2> origin{work.m + row, work.n + column};
      auto tally = tally_of(own, work, origin);
      const auto finish = [&]() PLEAT_INLINED {
        if constexpr (carries) tally.turn_to(0);
        if constexpr (sums_a_norm && !requires { requires Problem::has_taps; }) {
          const Work next = tiles_.work(problem, lesser(tile + teams * block_count(), tiles_.size() - 1));
          store.warm_cache_for_a_norm(gemm_of(next), Array<Index, 2>{next.m + row, next.n + column});
        }
        sums.template await<0>();
      };
      const auto run = [&]<Along A, Along B>() PLEAT_INLINED {
        PLEAT_NO_UNROLL
        for (Index step = 0; step == 0 || step < steps; ++step) {
          if (walk.gathers_now()) {
            place_of_a = next_place(place_of_a, ring);
            half = pads_channels && half_steps.next();
          }
          const bool keeps = may_keep && kept_place >= 0;
          const bool loaded = !keeps || walk.gathers_now();
          if (loaded) ring.await_full();
          mender.mend(places.a(place_of_a), 1 + group);
          if constexpr (stores || copies || maps) fence_async_proxy();
          T* const b = places.b(keeps ? kept_place : ring.stage());
          const auto product = [&]<int Depth>() PLEAT_INLINED {
            sums.template multiply<A, B>(shared_tensor(places.a(place_of_a), Atom::template tile<m, Depth, A>()),
                                         row + walk.shift(), shared_tensor(b, Atom::template tile<n, Depth, B>()),
                                         column, step == 0);
          };
          // Finer cuts would need branches within a batch of products, which ptxas ends at each.
          if (half) {
            if constexpr (pads_channels) product.template operator()<k / 2>();
          } else {
            product.template operator()<k>();
          }
          if (step == 0) team_turns.await(Turns::released_all);
          if (step + 1 == steps && thread % 32 == 0) team_turns.announce(Turns::started_all);
          // With this step's product under way, the last one's stage can go back.
          sums.template await<1>();
          if (loaded && step > 0 && thread % 32 == 0) ring.release_previous();
          if (loaded) ring.advance();
          const int advance = walk.advance();
          if (keeps) kept_place += advance;
        }
        finish();
      };
      const bool same_columns = tile != first && tiles_.stay_in_their_columns();
      store.template fetch_during<Config.vector_stores>(gemm_of(work), origin, same_columns, [&]() PLEAT_INLINED {
        sums.start();
        if (kept && tile == first) mbarrier_wait(places.kept_barrier(), 0);
        team_turns.await(Turns::started_all);
        // Each branch must finish on its own, with no way round its loop. Else ptxas spills, or serialises the
        // products.
        if (teams > 1 || steps > 0) {
          a_.as_it_lies([&]<Along A>() PLEAT_INLINED {
            b_.as_it_lies([&]<Along B>() PLEAT_INLINED { run.template operator()<A, B>(); });
          });
          if (thread % 32 == 0) ring.release_previous();
        } else {
          sums.clear();
          finish();
        }
        if (thread % 32 == 0) team_turns.announce(Turns::released_all);
      });

      if (Config.split_k && partials.data != nullptr) {
        if constexpr (Config.split_k)
          store.store_unstaged(partials.matrix(work.split, work.part, static_cast<int>(work.m) + tiles_.rows()),
                               origin);
      } else {
        store.template store<Config.vector_stores>(gemm_of(work), mode_, origin, tally);
      }
    }
  }

  Mender mender_;
  LoaderA a_;
  LoaderB b_;
  Tiles tiles_;
  StoreMode mode_;
};

}  // namespace pleat::detail
