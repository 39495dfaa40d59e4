// The emulator's scheduling, scopes and statistics.
#include <algorithm>
#include <atomic>
#include <set>
#include <thread>

#include "../refused.hpp"
#include "lambda_kernel.hpp"

namespace pleat::test {
namespace {

using namespace detail;

// Threads pass values to the next warp, twice. Returns how many arrived wrong.
int errors_of_exchange(uint64 seed, bool syncs_after_writing, bool syncs_after_reading) {
  const emulator::Scope scope({.seed = seed});
  int errors = 0;
  run_threads<128>([&](int* shared, int thread) {
    for (int round = 0; round < 2; ++round) {
      shared[thread] = round;
      if (syncs_after_writing) sync_block();
      errors += static_cast<int>(shared[(thread + 32) % 128] != round);
      if (syncs_after_reading) sync_block();
    }
  });
  return errors;
}

TEST(Schedule, ShowsAnyMissingBarrierWithEverySeed) {
  for (uint64 seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(errors_of_exchange(seed, true, true), 0);
    EXPECT_GT(errors_of_exchange(seed, false, true), 0);
    EXPECT_GT(errors_of_exchange(seed, true, false), 0);
  }
}

// Each thread writes twice, waits between those writes, and perhaps after them. Returns how many see the second value
// of their own wave, and of the other.
std::pair<int, int> fresh_after_a_bare_barrier(const char* target, uint64 seed, bool waits) {
  const emulator::Scope scope({.target = target, .seed = seed});
  int own = 0;
  int other = 0;
  run_threads<128>([&](int* shared, int thread) {
    const auto is_fresh = [&](int writer) {
      const int value = shared_load<1>(shared + writer)[0];
      EXPECT_TRUE(value == 1 || value == 2) << value;
      return int{value == 2};
    };
    shared_store<1>(shared + thread, {{1}});
    detail::await_lds();
    shared_store<1>(shared + thread, {{2}});
    if (waits) detail::await_lds();
    detail::meet_waves();
    own += is_fresh(thread ^ 1);
    other += is_fresh(thread ^ 64);
  });
  return {own, other};
}

TEST(Schedule, LandsAWriteToTheLdsOnlyAtItsWait) {
  for (const char* target : {"gfx906", "gfx942", "gfx950", "gfx1201"}) {
    for (uint64 seed = 0; seed < 5; ++seed) {
      EXPECT_EQ(fresh_after_a_bare_barrier(target, seed, true), std::pair(128, 128)) << target;
      EXPECT_EQ(fresh_after_a_bare_barrier(target, seed, false), std::pair(128, 0)) << target;
    }
  }
}

TEST(Schedule, LetsAProducerOverwriteAStageThatWasReleasedEarly) {
  int overwritten = 0;
  for (uint64 seed = 0; seed < 20; ++seed) {
    const emulator::Scope scope({.seed = seed});
    run_threads([&](int* shared, int thread) {
      auto* const empty = reinterpret_cast<uint64*>(shared + 2);
      if (thread == 0) mbarrier_init(empty, 1);
      sync_block();
      if (thread == 0) {
        mbarrier_wait(empty, 0);
        shared[0] = 1;
      } else if (thread == 32) {
        mbarrier_arrive(empty);
        overwritten += static_cast<int>(shared[0] == 1);
      }
    });
  }
  EXPECT_GT(overwritten, 0);
}

std::vector<int> order_of(uint64 seed) {
  const emulator::Scope scope({.seed = seed, .host_threads = 1});
  std::vector<int> order;
  run_threads([&](int*, int thread) { order.push_back(block_index() * 64 + thread); }, 3);
  return order;
}

TEST(Schedule, FollowsTheSeed) {
  std::set<std::vector<int>> orders;
  for (uint64 seed = 0; seed < 8; ++seed) {
    auto order = order_of(seed);
    EXPECT_EQ(order, order_of(seed));
    orders.insert(order);
    std::sort(order.begin(), order.end());
    EXPECT_EQ(order, counting<int>(3 * 64, 0));
  }
  EXPECT_EQ(orders.size(), 8);
}

TEST(Scope, NestsAndSharesItsStatisticsOutwards) {
  const auto multiply = [](int*, int) {
    Array<float, 4> sums{};
    mfma(sums, Vector<float16, 4>{}, {});
  };
  const emulator::Scope outer({.multiprocessors = 7});
  run_threads<128>(multiply);
  {
    const emulator::Scope inner({.target = "gfx942", .multiprocessors = 2});
    run_threads<128>(multiply, 5);
    EXPECT_EQ(multiprocessor_count(), 2);
    EXPECT_EQ(inner.statistics().count("v_mfma_f32_16x16x16_f16"), 10);
  }
  EXPECT_EQ(emulator::Scope::current(), &outer);
  EXPECT_EQ(multiprocessor_count(), 7);
  EXPECT_EQ(outer.statistics().count("v_mfma"), 12);
  EXPECT_EQ(outer.statistics().count("mma"), 0);
}

TEST(Scope, RefusesAnUnknownTarget) { EXPECT_REFUSED(emulator::Scope({.target = "gfx9000"}), "no target 'gfx9000'"); }

TEST(Scope, BelongsToOneHostThread) {
  std::atomic<int> right = 0;
  const auto work = [&](const char* target, int wave_size) {
    const emulator::Scope scope({.target = target, .host_threads = 3});
    for (int round = 0; round < 10; ++round) {
      const bool halves_agree = fault_in([](int*, int thread) { warp_uniform(thread / 32); }) == "no fault";
      std::atomic<int> threads = 0;
      run_threads([&](int*, int) { ++threads; }, 7);
      right += static_cast<int>(halves_agree == (wave_size == 32) && threads == 7 * 64);
    }
  };
  std::thread other(work, "gfx906", 64);
  work("gfx1100", 32);
  other.join();
  EXPECT_EQ(right, 20);
}

// Of one wave's loads of N words each.
template <int N, class Word>
int64 conflicts_of(const char* target, Word word_of_lane) {
  const emulator::Scope scope({.target = target, .count_bank_conflicts = true});
  run_threads([&](int* shared, int thread) { shared_load<N>(shared + word_of_lane(thread)); });
  return scope.statistics().bank_conflicts;
}

TEST(Banks, CountTheExtraCyclesOfEachGroupOfLanes) {
  EXPECT_EQ(conflicts_of<1>("gfx90a", [](int lane) { return lane; }), 0);
  EXPECT_EQ(conflicts_of<1>("gfx90a", [](int) { return 5; }), 0);
  EXPECT_EQ(conflicts_of<1>("gfx90a", [](int lane) { return 2 * lane; }), 2);
  EXPECT_EQ(conflicts_of<1>("gfx90a", [](int lane) { return 32 * lane; }), 2 * 31);
  EXPECT_EQ(conflicts_of<4>("gfx90a", [](int lane) { return 4 * lane; }), 0);
  EXPECT_EQ(conflicts_of<4>("gfx90a", [](int lane) { return 32 * lane; }), 8 * 7);
  EXPECT_EQ(conflicts_of<4>("gfx90a", [](int lane) { return 36 * lane; }), 0);
}

TEST(Banks, PairLanesAsAmdsWidestLoadsMay) {
  const auto second_half_turned = [](int lane) { return 4 * (lane % 32 < 16 ? lane : lane ^ 4); };
  EXPECT_EQ(conflicts_of<4>("sm_80", second_half_turned), 0);
  EXPECT_EQ(conflicts_of<4>("gfx942", second_half_turned), 8);
}

}  // namespace
}  // namespace pleat::test
