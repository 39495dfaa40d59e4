#include "banks.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace pleat::detail::emulation {
namespace {

constexpr int idle = -1;
using Lanes = std::array<int, 64>;

// The cycles beyond the first that it takes to serve these lanes together. Lanes that want one word share it.
int extra_cycles(std::span<const int> offsets, int bytes, int banks) {
  const int words = ceil_div(bytes, 4);
  std::array<int, 64> depth{};
  int deepest = 1;
  for (auto lane = offsets.begin(); lane != offsets.end(); ++lane) {
    const auto same_word = [&](int other) { return other != idle && other / 4 == *lane / 4; };
    if (*lane == idle || std::any_of(offsets.begin(), lane, same_word)) continue;
    deepest = std::max(deepest, ++depth[*lane / 4 % banks / words]);
  }
  return deepest - 1;
}

// A cycle serves as many consecutive lanes as ask for a word from each bank.
int conflicts_in_order(const Lanes& offsets, int bytes, int banks = 32) {
  const int lanes = 4 * banks / std::max(bytes, 4);
  int total = 0;
  for (int first = 0; first < 64; first += lanes)
    total += extra_cycles(std::span(offsets).subspan(first, lanes), bytes, banks);
  return total;
}

// AMD's ds_read_b128 may instead serve lanes 0-3 with 20-23, 4-7 with 16-19, 8-11 with 28-31 and 12-15 with 24-27.
int conflicts_in_crossed_quads(const Lanes& offsets) {
  Lanes reordered{};
  for (int place = 0; place < 64; ++place) {
    const int lane = place / 32 * 32 + place % 32 / 8 * 4 + place % 4;
    reordered[place] = offsets[place % 8 < 4 ? lane : lane ^ 20];
  }
  return conflicts_in_order(reordered, 16);
}

// gfx950 reads 64 banks in a cycle. Its ds_read_b128 serves lanes 0-3, 12-15 and 20-27, and then the rest of that half.
int conflicts_of_cdna4_read(const Lanes& offsets, int bytes) {
  if (bytes < 16) return conflicts_in_order(offsets, bytes, 64);
  constexpr int quads[] = {0, 3, 5, 6, 1, 2, 4, 7};
  Lanes reordered{};
  for (int place = 0; place < 64; ++place)
    reordered[place] = offsets[place / 32 * 32 + quads[place % 32 / 4] * 4 + place % 4];
  return conflicts_in_order(reordered, 16, 64);
}

}  // namespace

void BankCounter::reset(const Target& target, int threads) {
  target_ = &target;
  accesses = conflicts = 0;
  for (auto& kind : recorded_) kind.assign(round_up(threads, target.wave_size), {});
}

void BankCounter::record(int thread, Access access, int offset, int bytes) {
  recorded_[(access == Access::store ? widths : 0) + std::countr_zero(static_cast<unsigned>(bytes))][thread].push_back(
      offset);
}

void BankCounter::settle() {
  for (int kind = 0; kind < 2 * widths; ++kind) {
    const int bytes = 1 << kind % widths;
    const bool may_cross = kind < widths && bytes == 16 && (target_->bits & ~amd) == 0;
    for (std::size_t first = 0; first < recorded_[kind].size(); first += target_->wave_size) {
      const auto warp = std::span(recorded_[kind]).subspan(first, target_->wave_size);
      const std::size_t count = std::ranges::max_element(warp, {}, &Offsets::size)->size();
      for (std::size_t n = 0; n < count; ++n) {
        Lanes offsets;
        offsets.fill(idle);
        std::ranges::transform(warp, offsets.begin(),
                               [&](const Offsets& own) { return n < own.size() ? own[n] : idle; });
        ++accesses;
        if (kind < widths && target_->bits == gfx950) {
          conflicts += conflicts_of_cdna4_read(offsets, bytes);
        } else {
          conflicts +=
              std::max(conflicts_in_order(offsets, bytes), may_cross ? conflicts_in_crossed_quads(offsets) : 0);
        }
      }
      for (Offsets& own : warp) own.clear();
    }
  }
}

}  // namespace pleat::detail::emulation
