// The driver's check must fail on the mistakes that kernels make. Each test spoils a correct kernel.
#include "driver/harness/trial.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace pleat::driver {
namespace {

struct Pointers {
  float* input;
  float* result;
};

// Calls spoil(pointers, run), where run() is the correct kernel.
template <class Spoil>
Verdict verdict_on(const Convolution& problem, const Spoil& spoil) {
  const Device device("cpu");
  const Plan plan(problem, device);
  Trial trial(problem, device, {}, {.pattern = reference::Pattern::random});
  const auto spoiled = [&](const Operands& operands, void* stream) {
    spoil(Pointers{const_cast<float*>(static_cast<const float*>(operands.input)), static_cast<float*>(operands.result)},
          [&] { plan.run(operands, stream); });
  };
  return trial.verify({spoiled, plan.workspace_bytes()});
}

#define EXPECT_FAULT(verdict, words) EXPECT_PRED_FORMAT2(testing::IsSubstring, words, (verdict).fault)

// 2048 channels of 4 pixels, to 3 channels.
Convolution deep() { return {.in_channels = 2048, .out_channels = 3, .axes = {{.input = 4}}}; }
constexpr int deep_results = 12;

TEST(Trial, PassesACorrectKernel) {
  const Verdict verdict = verdict_on(deep(), [](Pointers, auto run) { run(); });
  EXPECT_EQ(verdict.fault, "");
  EXPECT_EQ(verdict.compared, deep_results);
}

TEST(Trial, FailsAResultOfZerosOrNone) {
  EXPECT_FAULT(verdict_on(deep(), [](Pointers at, auto) { std::fill_n(at.result, deep_results, 0); }),
               "(0, 0, 0) is 0");
  EXPECT_FAULT(verdict_on(deep(), [](Pointers, auto) {}), "nan");
}

TEST(Trial, FailsADroppedTileOfTheReduction) {
  const auto drop_eight_channels = [](Pointers at, auto run) {
    std::fill_n(at.input + 4000, 8 * 4, 0);
    run();
  };
  EXPECT_FAULT(verdict_on(deep(), drop_eight_channels), "compared elements are wrong");
}

TEST(Trial, FailsAWriteOutsideTheResult) {
  const auto write_at = [](int offset) {
    return [offset](Pointers at, auto run) {
      run();
      at.result[offset] = 0;
    };
  };
  EXPECT_FAULT(verdict_on(deep(), write_at(deep_results)), "of the result was written");
  EXPECT_FAULT(verdict_on(deep(), write_at(-1)), "of the result was written");
  Convolution with_gaps = deep();
  with_gaps.output = Format({15, 5, 1});
  EXPECT_FAULT(verdict_on(with_gaps, write_at(4)), "of the result was written");
}

TEST(Trial, FailsAReadOutsideTheInput) {
  const auto mask_by_multiplying = [](Pointers at, auto run) {
    run();
    at.result[0] += 0 * at.input[-1];
  };
  EXPECT_FAULT(verdict_on(deep(), mask_by_multiplying), "nan");
}

TEST(Trial, SamplesABigResultButSeesEveryElementThatWasNotWritten) {
  constexpr int pixels = 1 << 15;
  constexpr int channels = 160;
  const Convolution big{.out_channels = channels, .axes = {{.input = pixels}}};
  const Device device("cpu");
  Trial trial(big, device, {});
  // By hand, because emulating it would take long.
  const auto skipping = [](int skipped) {
    return Candidate{[skipped](const Operands& operands, void* /*stream*/) {
      for (int i = 0; i < channels * pixels; ++i) {
        if (i == skipped) continue;
        static_cast<float*>(operands.result)[i] = static_cast<const float*>(operands.input)[i % pixels] *
                                                  static_cast<const float*>(operands.filter)[i / pixels];
      }
    }};
  };
  const Verdict whole = trial.verify(skipping(-1));
  EXPECT_EQ(whole.fault, "");
  EXPECT_LT(whole.compared, whole.elements);
  EXPECT_FAULT(trial.verify(skipping(77 * pixels + 12345)), "Element (0, 77, 12345) was not written");
}

}  // namespace
}  // namespace pleat::driver
