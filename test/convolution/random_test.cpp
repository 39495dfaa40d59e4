// Seeded random problems, with all that a plan can be asked for. PLEAT_RANDOM_PROBLEMS sets how many, and
// PLEAT_RANDOM_SEED the first one's seed.
#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "support.hpp"

namespace pleat::test {
namespace {

using std::int64_t;

class RandomCase {
 public:
  Convolution problem;
  PlanOptions options;
  driver::TrialData data;

  // Retries until the problem is valid and takes at most this many multiplications.
  RandomCase(int seed, int64_t work) : random_(seed) {
    const Precision precision =
        pick({precisions[0], precisions[1], precisions[2], precisions[3], precisions[3], precisions[4], precisions[5]});
    while (!draw_sizes(work)) {
    }
    problem.type = precision.type;
    problem.math = precision.math;
    draw_formats();
    draw_options();
  }

  int64_t between(int64_t least, int64_t most) { return least + static_cast<int64_t>(random_() % (most - least + 1)); }

 private:
  bool one_in(int n) { return between(1, n) == 1; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  // Round numbers are likely, since the fast kernels need them.
  int64_t count(int64_t most) {
    return pick<int64_t>({between(1, 4), between(1, most), 8 * between(1, most / 8), 16 * between(1, 4), 64});
  }

  Axis draw_axis(bool pointwise) {
    Axis axis{.input = pick<int64_t>({between(1, 5), between(1, 24), 4 * between(1, 6)})};
    if (pointwise) return axis;
    axis.filter = pick({1, 2, 3, 3, 3, 4, 5, 7});
    axis.stride = pick({1, 1, 1, 1, 2, 2, 3, 4, 9});
    axis.dilation = pick({1, 1, 1, 1, 2, 3, 6});
    axis.pad_left = pick<int64_t>({0, axis.filter / 2, axis.filter / 2, between(0, 8)});
    axis.pad_right = one_in(4) ? between(0, 4) : axis.pad_left;
    if (problem.transposed) axis.output_pad = between(0, std::max(axis.stride, axis.dilation) - 1);
    return axis;
  }

  bool draw_sizes(int64_t work) {
    const int64_t groups = pick({1, 1, 1, 1, 2, 3, 5});
    problem = {.batch = one_in(4) ? count(72) : between(1, 4),
               .in_channels = groups * count(200),
               .out_channels = groups * count(300),
               .groups = groups,
               .transposed = one_in(5)};
    const bool pointwise = one_in(4);
    for (int rank = pick({1, 2, 2, 2, 3}); rank > 0; --rank) problem.axes.push_back(draw_axis(pointwise));
    Geometry geometry;
    try {
      geometry = geometry_of(problem);
    } catch (const Error&) {
      return false;  // The output is empty.
    }
    const int64_t pixels =
        std::max(geometry.input.span / problem.in_channels, geometry.output.span / problem.out_channels);
    return pixels * geometry.filter.span <= work && (geometry.input.span + geometry.output.span) * 100 <= work;
  }

  // Dimensions in a layout's order or in any, with gaps that may keep vectors aligned.
  Format with_gaps(const TensorGeometry& tensor) {
    std::vector<std::size_t> order(tensor.lengths.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t d) { return tensor.strides[d]; });
    if (one_in(3)) std::swap(order[between(0, std::ssize(order) - 1)], order[0]);
    Shape strides(order.size());
    int64_t stride = one_in(8) ? 2 : 1;
    for (const std::size_t d : order) {
      strides[d] = stride;
      stride = stride * tensor.lengths[d] + pick({0, 0, 1, 16});
    }
    return Format(strides);
  }

  void draw_formats() {
    const auto any_layout = [&] { return pick({Layout::nchw, Layout::nhwc, Layout::chwn}); };
    const Layout common = any_layout();
    for (Format* format : {&problem.input, &problem.filter, &problem.output})
      *format = one_in(6) ? any_layout() : common;
    const Geometry packed = geometry_of(problem);
    if (one_in(5)) problem.input = with_gaps(packed.input);
    if (one_in(8)) problem.filter = with_gaps(packed.filter);
    if (one_in(5)) problem.output = with_gaps(packed.output);
    if (one_in(6)) data.misalignment = pick({1, 2, 3, 4});
  }

  void draw_options() {
    const bool integers = problem.type == DataType::int8;
    if (!integers) options.direction = one_in(30) ? Direction::bias_gradient : gemm_directions[between(0, 2)];
    if (one_in(8)) options.workspace_limit = pick<std::size_t>({0, 4096, 1 << 17});
    options.prepared_filter = options.direction <= Direction::data_gradient && one_in(5);
    if (one_in(4)) data.pattern = reference::Pattern::random;
    if (options.direction != Direction::forward || one_in(2)) return;
    options.fusion = {.alpha = pick({1.F, 2.F, integers ? -3.F : -0.5F}),
                      .beta = pick({0.F, 1.F, -2.F}),
                      .bias = one_in(2),
                      .activation = static_cast<Activation>(between(0, integers ? 1 : 10)),
                      .slope = pick({0.01F, -2.F}),
                      .lowest = -0.75F,
                      .highest = 3};
    data.residual_in_place = options.fusion.beta != 0 && one_in(2);
  }

  std::mt19937_64 random_;
};

class RandomProblems : public OnEachDevice {
 protected:
  void expect_right(int usual_count, const std::function<void(RandomCase&)>& change) {
    const int count = setting("PLEAT_RANDOM_PROBLEMS", usual_count);
    const int first = setting("PLEAT_RANDOM_SEED", 0);
    std::set<std::string> kernels;
    for (int seed = first; seed < first + count && !HasFailure(); ++seed) {
      RandomCase drawn(seed, emulated() ? 3'000'000 : 20'000'000);
      change(drawn);
      SCOPED_TRACE("seed " + std::to_string(seed) + ": " + describe(drawn.problem, drawn.options));

      // The emulator is slow, so it takes the library's choice and one other kernel.
      std::vector<Plan> plans = plans_of_each_kernel(drawn.problem, drawn.options);
      if (emulated() && !plans.empty()) plans = {plans[drawn.between(0, std::ssize(plans) - 1)]};
      const Plan chosen(drawn.problem, device(), drawn.options);
      if (std::ranges::count(plans, chosen.kernel(), &Plan::kernel) == 0) plans.push_back(chosen);

      driver::Trial trial(drawn.problem, device(), drawn.options, drawn.data);
      for (const Plan& plan : plans) {
        SCOPED_TRACE(plan.kernel());
        EXPECT_LE(plan.workspace_bytes(), drawn.options.workspace_limit);
        EXPECT_NO_THROW(EXPECT_EQ(trial.verify(plan).fault, ""));
        kernels.insert(plan.kernel());
      }
    }
    std::cout << count << " problems ran on " << kernels.size() << " kernels.\n";
  }
};

TEST_P(RandomProblems, MatchTheReference) {
  expect_right(emulated() ? 60 : 500, [](RandomCase& /*drawn*/) {});
}

// Then a kernel may take its tallies itself.
void give_vectors_of_channels(RandomCase& drawn) {
  Convolution& problem = drawn.problem;
  problem.input = problem.filter = problem.output = Layout::nhwc;
  for (int64_t* channels : {&problem.in_channels, &problem.out_channels})
    *channels = detail::round_up(*channels, 8 * problem.groups);
}

void give_16_bits(RandomCase& drawn) {
  drawn.problem.type = drawn.between(0, 3) == 0 ? DataType::bf16 : DataType::fp16;
  drawn.problem.math = Math::fp32;
}

TEST_P(RandomProblems, HaveTheirMoments) {
  expect_right(emulated() ? 12 : 100, [](RandomCase& drawn) {
    if (drawn.between(0, 1) == 0 || drawn.problem.type == DataType::int8) {
      give_16_bits(drawn);
      give_vectors_of_channels(drawn);
    }
    drawn.options = {
        .fusion = drawn.options.fusion,
        .moments = {drawn.between(0, 1) == 0 ? Per::batch : Per::image, drawn.between(0, 1) * drawn.problem.groups}};
  });
}

TEST_P(RandomProblems, HaveTheirNormsMeans) {
  expect_right(emulated() ? 8 : 100, [](RandomCase& drawn) {
    give_16_bits(drawn);
    if (drawn.between(0, 3) > 0) give_vectors_of_channels(drawn);
    constexpr Activation activations[] = {Activation::none, Activation::relu, Activation::leaky_relu, Activation::silu};
    drawn.options = {
        .direction = drawn.options.direction == Direction::forward ? Direction::forward : Direction::data_gradient,
        .fusion = drawn.options.fusion,
        .norm_gradient = {drawn.between(0, 1) == 0 ? Per::batch : Per::image, activations[drawn.between(0, 3)]}};
  });
}

PLEAT_TEST_ON_EACH_DEVICE(RandomProblems);

}  // namespace
}  // namespace pleat::test
