#include <gtest/gtest.h>

#include "random_chain.hpp"

namespace pleat::test {
namespace {

template <int... I>
void expect_chains_to_hold(detail::Sequence<I...>) {
  int seed = PLEAT_FIRST_CHAIN;
  for (const auto property : {require_of_chain<PLEAT_FIRST_CHAIN + I>...}) {
    EXPECT_TRUE(holds_for_all(property)) << "chain " << seed;
    ++seed;
  }
}

TEST(DescriptorProperty, RandomChainsAgreeWithTheModel) {
  expect_chains_to_hold(detail::Iota<PLEAT_CHAIN_COUNT>{});
  EXPECT_GT(tally().linear, 0);
  EXPECT_GT(tally().always_valid, 0);
  EXPECT_GT(tally().vectors, 0);
  EXPECT_GT(tally().split_offsets, 0);
  EXPECT_GT(tally().padding, 0);
}

}  // namespace
}  // namespace pleat::test
