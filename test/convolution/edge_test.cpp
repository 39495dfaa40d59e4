// Every kernel that applies is exact on suites/edge.csv, in three directions and three layouts.
//
// All of that takes the emulator an hour of one core. So unless PLEAT_WHOLE_EDGE_LIST is set, it takes each row and
// direction in one layout and on one kernel, in turn, and the two longest rows only forward in fp16. Of the round
// problems, a kernel takes the first that it can in each direction, and a quarter of the others.
#include <cstdlib>
#include <set>

#include "support.hpp"

namespace pleat::test {
namespace {

class EdgeList : public OnEachDevice {
 protected:
  void expect_exact(const Precision& precision) {
    auto rows = read_suite("edge.csv");
    ASSERT_GE(rows.size(), 29);
    int runs = 0;
    for (NamedProblem& row : rows) {
      Convolution& problem = row.problem;
      const auto layout = static_cast<Layout>((++turn_ + static_cast<int>(precision.type)) % 3);
      for_each_form(problem, precision, [&](const PlanOptions& options) {
        const bool affordable =
            !row.name.ends_with("70000") || (problem.type == DataType::fp16 && options.direction == Direction::forward);
        if (!whole() && (problem.input.layout != layout || !affordable)) return;
        std::vector<Plan> plans = own_plans(problem, options);
        if (!whole() && !plans.empty()) plans = {plans[turn_ % plans.size()]};
        runs += expect_exact(problem, options, plans);
      });
    }
    if (runs == 0) GTEST_SKIP() << "This target has no kernels of its own for " << precision.name << ".";
  }

  // The list has few round numbers, which the fastest kernels need. These problems have several tiles each way.
  void expect_each_kernel_exact(const Precision& precision) {
    const Axis same{.input = 6, .filter = 3, .pad_left = 1};
    const Axis strided{.input = 9, .filter = 3, .stride = 2, .pad_left = 1};
    const Axis plane{.input = 14};
    const Axis wide{.input = 32, .filter = 7, .stride = 2, .pad_left = 3};
    const Axis eight{.input = 8, .filter = 3, .pad_left = 1};
    const Axis deep{.input = 3, .filter = 3, .pad_left = 1};
    const Axis skipping{.input = 8, .stride = 2};
    const Axis patches{.input = 16, .filter = 4, .stride = 4};
    const Convolution problems[] = {
        {.batch = 8, .in_channels = 128, .out_channels = 128, .groups = 2, .axes = {same, strided}},
        {.batch = 3, .in_channels = 72, .out_channels = 264, .axes = {plane, plane}},
        {.batch = 8, .in_channels = 8, .out_channels = 72, .axes = {strided, same}},
        {.batch = 2, .in_channels = 3, .out_channels = 8, .axes = {wide, wide}},
        {.batch = 1, .in_channels = 64, .out_channels = 64, .groups = 4, .axes = {eight, eight}},
        {.batch = 1, .in_channels = 16, .out_channels = 3, .axes = {eight, eight}},
        {.batch = 1, .in_channels = 32, .out_channels = 32, .axes = {deep, deep, same}},
        {.batch = 2, .in_channels = 16, .out_channels = 16, .groups = 16, .axes = {eight, eight}},
        {.batch = 2, .in_channels = 8, .out_channels = 8, .groups = 8, .axes = {deep, strided, same}},
        {.batch = 2, .in_channels = 16, .out_channels = 16, .groups = 4, .axes = {eight, eight}},
        {.batch = 2, .in_channels = 16, .out_channels = 8, .axes = {skipping, skipping}},
        {.batch = 2, .in_channels = 3, .out_channels = 16, .axes = {patches, patches}}};
    std::set<std::pair<std::string, bool>> listed, applied;
    std::set<std::pair<std::string, Direction>> run;
    for (Convolution problem : problems) {
      for_each_form(problem, precision, [&](const PlanOptions& options) {
        for (const KernelVerdict& verdict : consider_kernels(problem, device(), options)) {
          const std::pair kernel(verdict.kernel, options.direction == Direction::weight_gradient);
          listed.insert(kernel);
          if (verdict.objection.empty()) applied.insert(kernel);
        }
        std::vector<Plan> plans = own_plans(problem, options);
        std::erase_if(plans, [&](const Plan& plan) {
          return !run.emplace(plan.kernel(), options.direction).second && !whole() && ++turn_ % 4 != 0;
        });
        expect_exact(problem, options, plans);
      });
    }
    EXPECT_EQ(applied, listed) << "Some kernel takes none of these problems.";
  }

 private:
  int turn_ = 0;

  template <class Test>
  static void for_each_form(Convolution& problem, const Precision& precision, const Test& test) {
    problem.type = precision.type;
    problem.math = precision.math;
    for (const Layout layout : {Layout::nchw, Layout::nhwc, Layout::chwn}) {
      problem.input = problem.filter = problem.output = layout;
      for (const Direction direction : gemm_directions) {
        if (problem.type != DataType::int8 || direction == Direction::forward)
          test(PlanOptions{.direction = direction});
      }
    }
  }

  [[nodiscard]] bool whole() const { return !emulated() || std::getenv("PLEAT_WHOLE_EDGE_LIST") != nullptr; }

  [[nodiscard]] std::vector<Plan> own_plans(const Convolution& problem, const PlanOptions& options) const {
    std::vector<Plan> plans = plans_of_each_kernel(problem, options);
    // The fp32 kernels also serve tf32, and have their own test.
    if (problem.math != Math::fp32)
      std::erase_if(plans, [](const Plan& plan) { return plan.kernel().find("tf32") == std::string::npos; });
    return plans;
  }

  int expect_exact(const Convolution& problem, const PlanOptions& options, const std::vector<Plan>& plans) {
    if (plans.empty()) return 0;
    driver::Trial trial(problem, device(), options);
    for (const Plan& plan : plans)
      EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel() << ": " << describe(problem, options);
    return static_cast<int>(plans.size());
  }
};

TEST_P(EdgeList, Fp32) { expect_exact(precisions[0]); }
TEST_P(EdgeList, Tf32) { expect_exact(precisions[1]); }
TEST_P(EdgeList, Tf32x3) { expect_exact(precisions[2]); }
TEST_P(EdgeList, Fp16) { expect_exact(precisions[3]); }
TEST_P(EdgeList, Bf16) { expect_exact(precisions[4]); }
TEST_P(EdgeList, Int8) { expect_exact(precisions[5]); }

TEST_P(EdgeList, AndRoundProblemsReachEachKernel) {
  for (const Precision& precision : precisions) expect_each_kernel_exact(precision);
}

PLEAT_TEST_ON_EACH_DEVICE(EdgeList);

}  // namespace
}  // namespace pleat::test
