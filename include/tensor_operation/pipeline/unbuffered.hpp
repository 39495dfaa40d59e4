// The simplest pipeline, in which nothing overlaps. It takes the least shared memory, registers and code.
#pragma once

#include "block_gemm.hpp"
#include "operand_loader.hpp"
#include "pipeline.hpp"
#include "shifted_tile.hpp"

namespace pleat {

template <class Atom, GemmConfig Config, class A, class B>
class Unbuffered {
 public:
  using Product = BlockGemm<Atom, Config.tile.m, Config.tile.n, Config.warps.m, Config.warps.n>;

 private:
  using T = typename Atom::Operand;
  template <class Walk = detail::NoShifts>
  using LoaderA = detail::OperandLoader<detail::AtomOfA<Atom, Walk>, A, Config.tile.m, Config.tile.k, Product::threads,
                                        Config.a_lanes, false>;
  using LoaderB = detail::OperandLoader<Atom, B, Config.tile.n, Config.tile.k, Product::threads, Config.b_lanes, false>;

 public:
  static constexpr int shared_bytes = (LoaderA<>::tile_elements + LoaderB::tile_elements) * sizeof(T);

  template <class Index, class Walk>
  PLEAT_DEVICE static void run(const A& source_a, const B& source_b, const TileSteps<Index, Config.tile.k, Walk>& tile,
                               char* shared, Product& product) {
    T* const stage_a = reinterpret_cast<T*>(shared);
    T* const stage_b = stage_a + LoaderA<>::tile_elements;
    LoaderA<Walk> a(source_a, tile.m, tile.k(), thread_index());
    LoaderB b(source_b, tile.n, tile.k(), thread_index());
    Walk walk = tile.walk;
    PLEAT_NO_UNROLL
    for (Index left = tile.steps(); left > 0; left -= Index{walk.gathers_now()}) {
      const Walk now = walk;
      if (now.gathers_now()) a.fetch(stage_a);
      b.fetch(stage_b, walk.advance());
      sync_block();
      if (now.gathers_now()) a.deliver(stage_a);
      b.deliver(stage_b);
      sync_block();
      product.template multiply<LoaderA<>::contiguous, LoaderB::contiguous>(
          detail::shifted_by(a.tile_at(stage_a), now.shift()), LoaderB::tile_at(stage_b));
    }
  }
};

}  // namespace pleat
