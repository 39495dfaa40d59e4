// Teams of multipliers that share one ring of stages, and take its tiles in turn.
#pragma once

#include "../../utility/arch/primitives.hpp"

namespace pleat::detail {

// A team starts once the one before has started its last product. It releases no stage until that one has released all
// of its own, so stages come free in order, as loaders expect. With one team, nothing waits.
template <int Teams>
class TeamTurns {
 public:
  enum Event { started_all, released_all };

  // It takes two barriers for each team. On a new barrier, parity 1 has already ended.
  PLEAT_DEVICE TeamTurns(uint64* barriers, int team) : barriers_(barriers), team_(team), parity_(int{team == 0}) {}

  // By one thread, before a sync_block().
  PLEAT_DEVICE void initialize([[maybe_unused]] int warps_in_a_team) const {
    if constexpr (Teams > 1) {
      for (int i = 0; i < 2 * Teams; ++i) mbarrier_init(barriers_ + i, warps_in_a_team);
    }
  }

  PLEAT_DEVICE void await([[maybe_unused]] Event event) const {
    if constexpr (Teams > 1) mbarrier_wait(barriers_ + 2 * team_ + event, parity_);
  }

  // By one lane of each warp.
  PLEAT_DEVICE void announce([[maybe_unused]] Event event) const {
    if constexpr (Teams > 1) mbarrier_arrive(barriers_ + (team_ + 1 == Teams ? 0 : 2 * team_ + 2) + event);
  }

  PLEAT_DEVICE void advance() { parity_ ^= 1; }

 private:
  uint64* barriers_;
  int team_;
  int parity_;
};

}  // namespace pleat::detail
