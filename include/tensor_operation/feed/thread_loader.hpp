// The ways in which an operand reaches a stage of the warp-specialised kernel.
//
// A loader lives in the kernel's arguments, and has a Cursor that walks one tile's reduction, in the source or a Part
// of it. prefetch() may run before the stage is empty. fill() then writes the stage, or starts to. as_it_lies(use)
// calls use<Along>() with the dimension that is contiguous in the stage. fitted_to(rows, tile_rows) gives the loader
// for a matrix of so many rows, of which a tile takes so many.
#pragma once

#include "../../utility/arch/tensor_map.hpp"
#include "../pipeline/operand_loader.hpp"
#include "tma_limits.hpp"

namespace pleat::detail {

enum class Delivery { stores, async_copies, tma };

// The threads that share the loading of one tile.
PLEAT_HOST_DEVICE constexpr int team_threads(const GemmConfig& config) {
  return config.loaders_take_turns ? 128 : config.loader_groups * 128;
}

// Two groups that each gather whole tiles, beside the most sums. What spilled would have to come from the L2 cache.
PLEAT_HOST_DEVICE constexpr bool is_short_of_registers(const GemmConfig& config) {
  return config.loaders_take_turns && config.tile.m * config.tile.n >= 128 * 256 && !config.split_k;
}

// The loaders' threads copy, so any view will do.
template <class Atom, GemmConfig Config, class Source, int Rows, Along Hint>
struct ThreadLoader {
  template <class Part>
  using LoaderOf =
      OperandLoader<Atom, Part, Rows, Config.tile.k, team_threads(Config), Hint, true, Config.gathers_whole_rows>;
  static constexpr Delivery delivery = LoaderOf<Source>::async ? Delivery::async_copies : Delivery::stores;
  static constexpr Along contiguous = LoaderOf<Source>::contiguous;
  static constexpr bool takes_fewer_rows = delivery == Delivery::stores;

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr ThreadLoader fitted_to(int64 /*rows*/, int /*tile_rows*/) const {
    return *this;
  }

  template <class Use>
  PLEAT_INLINED PLEAT_DEVICE void as_it_lies(const Use& use) const {
    use.template operator()<contiguous>();
  }

  template <class Part>
  class Cursor {
    using Loader = LoaderOf<Part>;
    static constexpr int teams = Config.loaders_take_turns ? 2 : 1;
    static_assert(Loader::contiguous == contiguous && Loader::async == (delivery == Delivery::async_copies));

   public:
    PLEAT_DEVICE Cursor(const ThreadLoader& /*loader*/, const TensorMap& /*map*/, const Part& source, int64 row,
                        int64 k, int thread)
        : loader_(source, row, k, Config.loaders_take_turns ? thread & (Atom::lanes - 1) : thread) {}

    [[nodiscard]] PLEAT_DEVICE static int tma_bytes() { return 0; }

    PLEAT_DEVICE void prefetch() {
      if constexpr (!Loader::async) loader_.fetch(nullptr, teams);
    }

    PLEAT_DEVICE void fill(typename Atom::Operand* stage, uint64* /*full*/) {
      if constexpr (Loader::async) loader_.fetch(stage, teams);
      if constexpr (is_short_of_registers(Config)) loader_.forget_places();
      loader_.deliver(stage);
    }

    PLEAT_DEVICE void advance(int /*tiles*/) {}  // Each fetch moves on to the team's next tile.

   private:
    Loader loader_;
  };
};

}  // namespace pleat::detail
