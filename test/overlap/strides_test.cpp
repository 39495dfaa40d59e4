// The search over strides, against lists of every offset.
#include <gtest/gtest.h>

#include <pleat/utility/overlap.hpp>
#include <random>
#include <set>
#include <vector>

namespace pleat::detail {
namespace {

struct Drawn {
  OffsetSet set;
  std::vector<int64> listed;
};

Drawn draw(std::mt19937& random) {
  const auto below = [&](int limit) { return static_cast<int64>(random() % limit); };
  Drawn drawn{.set = {.first = 1000 + below(60)}, .listed = {}};
  drawn.listed = {drawn.set.first};
  const int64 unit = 1 + below(4);
  for (int64 rank = below(5); rank > 0; --rank) {
    const int64 length = below(20) == 0 ? 0 : 1 + below(4);
    const int64 stride = below(3) == 0 ? below(4) : unit * (below(24) - 6);
    drawn.set.add(length, stride);
    std::vector<int64> more;
    for (const int64 offset : drawn.listed) {
      for (int64 i = 0; i < length; ++i) more.push_back(offset + i * stride);
    }
    drawn.listed = more;
  }
  return drawn;
}

OffsetSet set_of(int64 first, std::initializer_list<std::pair<int64, int64>> lengths_and_strides) {
  OffsetSet set{.first = first};
  for (const auto& [length, stride] : lengths_and_strides) set.add(length, stride);
  return set;
}

TEST(Strides, ShowExactlyWhetherATensorOverlapsItself) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50'000; ++trial) {
    const auto [set, listed] = draw(random);
    const bool repeats = std::set(listed.begin(), listed.end()).size() < listed.size();
    ASSERT_EQ(overlap_within(set), repeats ? Overlap::yes : Overlap::no) << trial;
  }
}

TEST(Strides, ShowExactlyWhetherTwoTensorsShareAByte) {
  std::mt19937 random(2);
  const std::vector<char> memory(8192);
  for (int trial = 0; trial < 50'000; ++trial) {
    const Drawn a = draw(random), b = draw(random);
    const int64 a_bytes = 1 << random() % 3, b_bytes = 1 << random() % 3;
    const int64 a_start = 1000 * (4 - a_bytes), b_start = 1000 * (4 - b_bytes) + static_cast<int64>(random() % 5);
    std::vector<bool> taken(memory.size());
    for (const int64 offset : a.listed) std::fill_n(taken.begin() + a_start + offset * a_bytes, a_bytes, true);
    bool shared = false;
    for (const int64 offset : b.listed) {
      for (int64 byte = 0; byte < b_bytes; ++byte) shared = shared || taken[b_start + offset * b_bytes + byte];
    }
    ASSERT_EQ(overlap_of({&memory[a_start], a_bytes, a.set}, {&memory[b_start], b_bytes, b.set}),
              shared ? Overlap::yes : Overlap::no)
        << trial;
  }
}

TEST(Strides, DecideSlicesOfHugeTensors) {
  const auto channels = [](int64 first, int64 count, int64 step) {
    return set_of(
        first, {{1 << 20, 96L * 1021 * 1019}, {1021 / step, 96 * 1019 * step}, {1019 / step, 96 * step}, {count, 1}});
  };
  const char origin = 0;
  EXPECT_EQ(overlap_of({&origin, 2, channels(0, 32, 1)}, {&origin, 2, channels(32, 64, 3)}), Overlap::no);
  EXPECT_EQ(overlap_of({&origin, 2, channels(0, 33, 1)}, {&origin, 2, channels(32, 64, 3)}), Overlap::yes);
  EXPECT_EQ(overlap_within(channels(0, 96, 1), 0), Overlap::no);
}

TEST(Strides, SayWhenTheSearchRanOut) {
  const OffsetSet irregular = set_of(0, {{9, 1'000'003}, {9, 1'010'029}, {9, 1'200'007}, {9, 1'370'051}});
  EXPECT_EQ(overlap_within(irregular), Overlap::no);
  EXPECT_EQ(overlap_within(irregular, 2), Overlap::unknown);
}

}  // namespace
}  // namespace pleat::detail
