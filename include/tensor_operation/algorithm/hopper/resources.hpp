// How HopperGemm divides a multiprocessor's shared memory and registers.
#pragma once

#include "../../feed/thread_loader.hpp"
#include "../../pipeline/stage_ring.hpp"
#include "../../view/shifts.hpp"

namespace pleat::detail {

// The L1 cache gives up its memory in a few large steps. This is what a block can have within the step that it needs.
PLEAT_HOST_DEVICE constexpr int carve_out(int bytes) {
  return greater(round_up(bytes - 3 * 1024, 32 * 1024), 0) + 3 * 1024;
}

// Shared memory holds the tiles of A, each multiplier's carried tallies, the tiles of B from the last to the first,
// each multiplier's staging for its stores, and the barriers. A kernel that may keep B's tiles takes any room that the
// L1 cache would not get.
template <class T, GemmConfig Config, bool Shifted, bool MayKeep, int StagingBytes, int TallyBytes, int RingBytes>
class SharedPlaces {
  static constexpr int a_bytes = (Config.tile.m + (Shifted ? shift_limit : 0)) * tma_line_bytes;
  static constexpr int b_bytes = Config.tile.n * tma_line_bytes;
  static constexpr int multipliers = Config.teams * Config.warps.m * Config.warps.n;
  static constexpr int all_staging = multipliers * StagingBytes;
  static constexpr int all_tallies = round_up(multipliers * TallyBytes, 1024);
  static constexpr int barrier_bytes = RingBytes + (1 + 2 * Config.teams) * sizeof(uint64);
  static constexpr int rest = all_staging + barrier_bytes;
  static constexpr int least_tiles = Config.stages * (a_bytes + b_bytes) + all_tallies;
  static constexpr int staging_start = MayKeep ? (carve_out(least_tiles + rest) - rest) / 1024 * 1024 : least_tiles;
  static constexpr int ring_start = staging_start + all_staging;

 public:
  static constexpr bool shifted = Shifted;
  static constexpr bool may_keep = MayKeep;
  static constexpr int bytes = ring_start + barrier_bytes;

  // Those of A that fit beside so many tiles of B.
  PLEAT_HOST_DEVICE static constexpr int stages_beside(int64 tiles, bool tallies) {
    const int64 room = staging_start - tiles * b_bytes - (tallies ? all_tallies : 0);
    return static_cast<int>(lesser<int64>(room / a_bytes, Config.stages));
  }

  PLEAT_DEVICE explicit SharedPlaces(char* shared) : shared_(shared) {}

  [[nodiscard]] PLEAT_DEVICE T* a(int place) const { return reinterpret_cast<T*>(shared_ + place * a_bytes); }
  [[nodiscard]] PLEAT_DEVICE T* b(int place) const {
    return reinterpret_cast<T*>(shared_ + staging_start - b_bytes - place * b_bytes);
  }
  [[nodiscard]] PLEAT_DEVICE char* tallies(int stages, int multiplier) const {
    return shared_ + stages * a_bytes + multiplier * TallyBytes;
  }
  [[nodiscard]] PLEAT_DEVICE char* staging(int multiplier) const {
    return shared_ + staging_start + multiplier * StagingBytes;
  }
  [[nodiscard]] PLEAT_DEVICE char* ring() const { return shared_ + ring_start; }
  [[nodiscard]] PLEAT_DEVICE uint64* kept_barrier() const { return reinterpret_cast<uint64*>(ring() + RingBytes); }
  [[nodiscard]] PLEAT_DEVICE uint64* team_barriers() const { return kept_barrier() + 1; }

 private:
  char* shared_;
};

// Warpgroups start with even shares of the registers. Then loaders take what they need, and multipliers the rest.
template <GemmConfig Config, Delivery A, Delivery B, bool Maps>
class RegisterShares {
  static constexpr int loaders = Config.loader_groups;
  static constexpr int multipliers = Config.teams * Config.warps.m * Config.warps.n;
  static constexpr int sums = Config.teams * Config.tile.m * Config.tile.n / multipliers / 128;
  static constexpr int gathered =
      ((A == Delivery::stores ? Config.tile.m : 0) + (B == Delivery::stores ? Config.tile.n : 0)) * Config.tile.k /
      team_threads(Config);
  static constexpr int issuer = 56;
  static constexpr int gatherer = greater(64 + gathered, A == B ? 112 : 0);  // Each operand has its own addresses.
  static constexpr int wanted = gathered > 0 ? gatherer : (A == Delivery::tma) && B == A && !Maps ? issuer : 88;

  static constexpr int even = 512 / Config.min_blocks / (loaders + multipliers) / 8 * 8;
  static constexpr int all = even * (loaders + multipliers);
  static constexpr int spare = is_short_of_registers(Config) ? 48 : 40;  // Of a multiplier, beside its sums.
  static constexpr int loader = lesser(wanted, (all - multipliers * (sums + spare)) / loaders) / 8 * 8;
  static constexpr int multiplier = lesser((all - loaders * loader) / multipliers / 8 * 8, 240);

  template <int Count>
  PLEAT_DEVICE static void take() {
    if constexpr (Count < even) lower_registers<Count>();
    if constexpr (Count > even) raise_registers<Count>();
  }

 public:
  PLEAT_DEVICE static void take_a_loaders() { take<Maps ? issuer : loader>(); }
  PLEAT_DEVICE static void take_a_mappers() { take<Maps ? 2 * loader - issuer : even>(); }
  PLEAT_DEVICE static void take_a_multipliers() { take<multiplier>(); }
};

}  // namespace pleat::detail
