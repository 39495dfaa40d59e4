// The rules on tensors with chains of transforms, against lists of every offset.
#include <map>
#include <pleat/tensor_operation/copy/aliasing.hpp>
#include <random>
#include <set>

#include "../refused.hpp"

namespace pleat::test {
namespace {

using detail::Overlap;

// Each valid index's number, with its offset.
template <class View>
std::map<int64, int64> listed(const View& view) {
  std::map<int64, int64> all;
  for (int64 i = 0; i < view.element_count(); ++i) {
    const auto index = detail::index_numbered(i, view.lengths());
    if (view.valid(index)) all[i] = view.offset(index);
  }
  return all;
}

struct Wrap {
  [[maybe_unused]] static constexpr const char* name = "wrap";
  int period;
  template <class Index>
  [[nodiscard]] constexpr Array<Index, 1> lower(Array<Index, 1> upper) const {
    return {(upper[0] + 1) % period};
  }
};

class Views : public testing::Test {
 protected:
  int from(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }

  auto base() {
    const int columns = from(1, 4), step = from(0, 7) == 0 ? 0 : from(1, 2);
    const int pitch = from(0, 1) == 0 ? columns * step : from(0, 12);
    return strided(term<"r">(from(1, 4), pitch), term<"c">(columns, step));
  }

  template <class View>
  auto part_of(const View& line) {
    const int first = from(0, line.template length<"i">() - 1);
    return line.template slice<"i">(first, from(0, line.template length<"i">() - first));
  }

  template <class View>
  auto windows_of(const View& line) {
    const auto padded = line.template pad<"i">(from(0, 2), from(0, 2));
    const int last = padded.template length<"i">() - 1;
    const int taps = from(1, std::min(3, last + 1)), stride = from(1, 4), direction = from(0, 1) * 2 - 1;
    return padded.template embed<"i">(direction < 0 ? last : 0,
                                      term<"i">((last + 1 - taps) / stride + 1, stride * direction),
                                      term<"tap">(taps, direction));
  }

  template <class Draw>
  void expect_exact(const Draw& draw) {
    std::vector<float> memory(256);
    for (int trial = 0; trial < 1500; ++trial) {
      const auto a = tensor(&memory[8], draw());
      const auto b = tensor(&memory[from(0, 1) == 0 ? 8 : from(0, 16)], from(0, 3) == 0 ? a.view : draw());
      const auto in_a = listed(a.view), in_b = listed(b.view);
      std::set<const float*> taken;
      for (const auto& [index, offset] : in_a) taken.insert(a.data + offset);
      bool shared = false, alike = true;
      for (const auto& [index, offset] : in_b) {
        shared = shared || taken.contains(b.data + offset);
        alike = alike && (!in_a.contains(index) || a.data + in_a.at(index) == b.data + offset);
      }
      ASSERT_EQ(refusal_of([&] { detail::require_writable("a", a); }),
                taken.size() < in_a.size() ? "The a is written, so it must not overlap itself." : "")
          << trial;
      ASSERT_EQ(refusal_of([&] { detail::require_disjoint({"a", a}, {"b", b}); }),
                shared ? "The a is written, so it must not overlap the b." : "")
          << trial;
      if (!(a.view.lengths() == b.view.lengths())) continue;
      ASSERT_EQ(refusal_of([&] { detail::require_disjoint_or_in_place("a", a, "b", b); }).empty(), alike || !shared)
          << trial;
    }
  }

 private:
  std::mt19937 random_{3};
};

TEST_F(Views, Strided) {
  expect_exact([&] { return base(); });
}

TEST_F(Views, PaddedMergedAndSliced) {
  expect_exact([&] { return part_of(base().pad<"c">(from(0, 1), from(0, 1)).merge<"i", "r", "c">()); });
}

TEST_F(Views, WindowsOverAMerge) {
  expect_exact([&] { return windows_of(base().merge<"i", "r", "c">()); });
  expect_exact([&] { return part_of(windows_of(base().merge<"i", "c", "r">()).merge<"i", "i", "tap">()); });
}

TEST_F(Views, BroadcastAndFrozen) {
  expect_exact([&] { return part_of(base().broadcast<"b">(from(1, 2)).merge<"i", "r", "b", "c">()); });
  expect_exact([&] { return base().pad<"r">(1, 1).broadcast<"b">(from(1, 2)).freeze<"r">(from(0, 2)); });
}

TEST_F(Views, Swizzled) {
  expect_exact([&] {
    const auto rows = strided(term<"r">(from(1, 4), from(0, 9)), term<"i">(4_c, from(1, 2)));
    return part_of(rows.swizzle<"r", "i">(1_c, 4_c));
  });
}

TEST_F(Views, ThroughAUsersTransform) {
  expect_exact([&] {
    const auto rows = base();
    return rows.transform<"c">(Wrap{from(1, rows.length<"c">())}, dim<"c">(from(1, 4)));
  });
}

// Listing these would take seconds at each launch.
TEST_F(Views, CommonLayoutsAreDecidedByTheirStrides) {
  const auto blocked =
      packed(dim<"n">(64), dim<"block">(32), dim<"hw">(50'000), dim<"lane">(8)).merge<"c", "block", "lane">();
  const auto flat = packed(dim<"n">(999), dim<"c">(1001)).merge<"i", "n", "c">();
  EXPECT_EQ(detail::overlap_within(blocked.pad<"c">(0, 3)), Overlap::no);
  EXPECT_EQ(detail::overlap_within(blocked.broadcast<"copy">(2)), Overlap::yes);
  const auto overlap = [](const auto& a, const auto& b) {
    const detail::ReachedOffsets in_a(detail::lineage_of(a)), in_b(detail::lineage_of(b));
    return detail::overlap_of({nullptr, 4, in_a.offsets()}, {nullptr, 4, in_b.offsets()});
  };
  EXPECT_EQ(overlap(blocked.slice<"c">(0, 64), blocked.slice<"c">(64, 192)), Overlap::no);
  EXPECT_EQ(overlap(flat.slice<"i">(0, 5000), flat.slice<"i">(5000, 5000)), Overlap::no);
}

}  // namespace
}  // namespace pleat::test
