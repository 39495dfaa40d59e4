// How HopperGemm divides a multiprocessor's shared memory and registers.
#pragma once

#include "../../feed/thread_loader.hpp"
#include "../../view/shifts.hpp"

namespace pleat::detail {

// Shared memory holds the tiles of A, the tiles of B, each multiplier's staging for its stores, and the ring.
template <class T, GemmConfig Config, bool Shifted, int StagingBytes>
class SharedPlaces {
  static constexpr int a_bytes = (Config.tile.m + (Shifted ? shift_limit : 0)) * tma_line_bytes;
  static constexpr int b_bytes = Config.tile.n * tma_line_bytes;

 public:
  static constexpr int b_start = Config.stages * a_bytes;
  static constexpr int staging_start = b_start + Config.stages * b_bytes;
  static constexpr int ring_start = staging_start + Config.warps.m * Config.warps.n * StagingBytes;

  PLEAT_DEVICE explicit SharedPlaces(char* shared) : shared_(shared) {}

  [[nodiscard]] PLEAT_DEVICE T* a(int place) const { return reinterpret_cast<T*>(shared_ + place * a_bytes); }
  [[nodiscard]] PLEAT_DEVICE T* b(int stage) const { return reinterpret_cast<T*>(shared_ + b_start + stage * b_bytes); }
  [[nodiscard]] PLEAT_DEVICE char* staging(int multiplier) const {
    return shared_ + staging_start + multiplier * StagingBytes;
  }
  [[nodiscard]] PLEAT_DEVICE char* ring() const { return shared_ + ring_start; }

 private:
  char* shared_;
};

// Warpgroups start with even shares of the registers. Then loaders take what they need, and multipliers the rest.
template <GemmConfig Config, Delivery A, Delivery B>
class RegisterShares {
  static constexpr int loaders = Config.loader_groups;
  static constexpr int multipliers = Config.warps.m * Config.warps.n;
  static constexpr int sums = Config.tile.m * Config.tile.n / multipliers / 128;
  static constexpr int gathered =
      ((A == Delivery::stores ? Config.tile.m : 0) + (B == Delivery::stores ? Config.tile.n : 0)) * Config.tile.k /
      team_threads(Config);
  static constexpr int wanted = gathered > 0 ? 64 + gathered : A == Delivery::tma&& B == A ? 56 : 88;

  static constexpr int even = 512 / Config.min_blocks / (loaders + multipliers) / 8 * 8;
  static constexpr int all = even * (loaders + multipliers);
  static constexpr int loader = lesser(wanted, (all - multipliers * (sums + 40)) / loaders) / 8 * 8;
  static constexpr int multiplier = lesser((all - loaders * loader) / multipliers / 8 * 8, 240);

  template <int Count>
  PLEAT_DEVICE static void take() {
    if constexpr (Count < even) lower_registers<Count>();
    if constexpr (Count > even) raise_registers<Count>();
  }

 public:
  PLEAT_DEVICE static void take_a_loaders() { take<loader>(); }
  PLEAT_DEVICE static void take_a_multipliers() { take<multiplier>(); }
};

}  // namespace pleat::detail
