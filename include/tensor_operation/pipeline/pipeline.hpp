// A pipeline is TiledGemm's main loop. It brings the operands' tiles through shared memory, and sums their products.
#pragma once

#include "../../utility/divisor.hpp"
#include "../kernel/config.hpp"
#include "../view/shifts.hpp"

namespace pleat {

// One block's share of a product: the first rows of A and B, and a stretch of the reduction.
template <class Index, int Depth, class Walk = detail::NoShifts>
struct TileSteps {
  Index m;
  Index n;
  Index first_step;
  Index most_steps;
  Index k_end;  // Of the whole reduction.
  Walk walk{};  // With a Shifted feed, the steps are A's, and this takes each through its taps.

  [[nodiscard]] PLEAT_DEVICE Index k() const { return first_step * Depth; }
  // Zero or less if this block has nothing to add.
  [[nodiscard]] PLEAT_DEVICE Index steps() const {
    return detail::lesser<Index>(most_steps,
                                 detail::divide<Index>(k_end + (Depth - 1), Constant<Depth>{}) - first_step);
  }
};

// A kernel is given a template, and makes its pipeline as Template<Atom, Config, A, B>, where A and B are the types of
// the operands' tensors.
//
// Every thread calls run(), with a product of zeros. It may read tiles beyond its last step. When it returns, nothing
// is on its way to shared memory, though other threads may still be reading there.
template <class P, class A, class B, class Tile>
concept Pipeline = requires(const A& a, const B& b, const Tile& tile, char* shared, typename P::Product& product) {
  P::Product::threads;  // The product is a BlockGemm, or has its members.
  P::shared_bytes;
  P::run(a, b, tile, shared, product);
};

// What a pipeline adds to its kernels' names.
template <template <class, GemmConfig, class, class> class Loop>
inline constexpr const char* pipeline_name = "";

// Whether anything more in its kernels would spill.
template <template <class, GemmConfig, class, class> class Loop>
inline constexpr bool fills_registers = false;

}  // namespace pleat
