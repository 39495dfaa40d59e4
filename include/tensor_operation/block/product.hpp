// One tile of a matrix product, for a kernel of your own: docs/blocks.md.
//
// Include the atom's header beside this one. With Wgmma, that is block/wgmma.hpp.
#pragma once

#include "../copy/computed.hpp"
#include "../epilogue/staged_store.hpp"
#include "../pipeline/buffered.hpp"

namespace pleat {

// The sums are in the registers of the block's `threads`, all of which make each call. accumulate() and store() start
// with a barrier, so what they read in shared memory needs no other.
template <class Atom, GemmConfig Config>
class BlockProduct {
  static_assert(!Config.split_k, "A block's product has no workspace to split a sum in.");
  static constexpr GemmTile tile = Config.tile;
  using Sums = BlockGemm<Atom, tile.m, tile.n, Config.warps.m, Config.warps.n>;
  using Store =
      detail::StagedStore<typename Atom::Sum, tile.m, Sums::chunk_columns, tile.n / Sums::chunk_columns, Sums::threads>;

  template <int Rows>
  static constexpr int tile_bytes = detail::round_up(
      int{decltype(Atom::template tile<Rows, tile.k, Along::k>()){}.span()} * int{sizeof(typename Atom::Operand)}, 128);

 public:
  using Sum = typename Atom::Sum;
  static constexpr int threads = Sums::threads;
  // A multiple of 1,024, so that whatever follows is aligned as well.
  static constexpr int shared_bytes = detail::round_up(
      detail::greater(Config.stages * (tile_bytes<tile.m> + tile_bytes<tile.n>), Store::shared_bytes), 1024);

  // Zeros, for the tile whose first element is at `origin`. `shared` is aligned to 1,024 bytes. It is in use only
  // within accumulate() and store(), so products and reductions can share it.
  PLEAT_DEVICE BlockProduct(char* shared, Array<int, 2> origin)
      : sums_(thread_index()), shared_(shared), origin_(origin) {}

  // Adds the sum over k of a(m, k) * b(n, k). Each is a matrix in global or shared memory, or a computed one.
  template <class A, class B>
  PLEAT_DEVICE void accumulate(const A& a, const B& b) {
    using Loop = Buffered<Atom, Config, decltype(detail::checked(a)), decltype(detail::checked(b))>;
    using Index = typename A::View::Index;
    static_assert(Loop::shared_bytes <= shared_bytes);
    const Index depth = a.view.lengths()[1];
    sync_block();
    Loop::run(detail::checked(a), detail::checked(b),
              TileSteps<Index, Config.tile.k>{origin_[0], origin_[1], 0, depth, depth}, shared_, sums_);
  }

  // Calls visit(sum, m, n) for each of this thread's sums, which it may change. Some may overhang the result.
  template <class Visit>
  PLEAT_DEVICE void for_each(const Visit& visit) {
    sums_.for_each([&](Sum& sum, int row, int column)
                       PLEAT_INLINED { visit(sum, origin_[0] + row, origin_[1] + column); });
  }

  // Writes the tile to its place in a matrix (m, n), in global or shared memory. The sums stay as they are.
  template <class C, concepts::Epilogue Epilogue = NoEpilogue>
  PLEAT_DEVICE void store(const C& c, const Epilogue& epilogue = {}) {
    using T = typename C::Element;
    constexpr auto analysis = detail::static_analysis<typename C::View>;
    constexpr detail::Access access = detail::access_of<T>(detail::best_store_mode<T>(analysis));
    Store::template store_as<access.along, access.width>(detail::checked(c), epilogue, origin_,
                                                         reinterpret_cast<Sum*>(shared_), thread_index(), sums_);
  }

  // The same calls with a mistake in them: see view/mistakes.hpp.
  template <class A, class B>
    requires detail::is_fault<detail::FaultInFactors<A, B>>
  PLEAT_DEVICE detail::Refused<detail::FaultInFactors<A, B>> accumulate(const A&, const B&) {
    return {};
  }
  template <class C, concepts::Epilogue Epilogue = NoEpilogue>
    requires detail::is_fault<detail::FaultInResult<C>>
  PLEAT_DEVICE detail::Refused<detail::FaultInResult<C>> store(const C&, const Epilogue& = {}) {
    return {};
  }

 private:
  Sums sums_;
  char* shared_;
  Array<int, 2> origin_;
};

}  // namespace pleat
