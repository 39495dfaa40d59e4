// Every kernel that applies is exact on suites/edge.csv, in three directions and three layouts.
#include <fstream>
#include <iterator>

#include "driver/input/problem_list.hpp"
#include "support.hpp"

namespace pleat::test {
namespace {

class EdgeList : public OnEachDevice {
 protected:
  void expect_exact(const Precision& precision) {
    std::ifstream file(PLEAT_SOURCE_DIR "/suites/edge.csv");
    const auto rows = driver::read_problem_list(std::string(std::istreambuf_iterator<char>(file), {}), {});
    ASSERT_GE(rows.size(), 29);
    int runs = 0;
    for (const driver::Entry& row : rows) {
      Convolution problem = row.job.value().problem;
      problem.type = precision.type;
      problem.math = precision.math;
      for (const Layout layout : {Layout::nchw, Layout::nhwc, Layout::chwn}) {
        problem.input = problem.filter = problem.output = layout;
        for (const Direction direction : gemm_directions) {
          if (problem.type != DataType::int8 || direction == Direction::forward)
            runs += expect_exact(problem, {.direction = direction});
        }
      }
    }
    if (runs == 0) GTEST_SKIP() << "This target has no kernels of its own for " << precision.name << ".";
  }

 private:
  int expect_exact(const Convolution& problem, const PlanOptions& options) {
    std::vector<Plan> plans = plans_of_each_kernel(problem, options);
    // The fp32 kernels also serve tf32, and have their own test.
    if (problem.math != Math::fp32)
      std::erase_if(plans, [](const Plan& plan) { return plan.kernel().find("tf32") == std::string::npos; });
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

PLEAT_TEST_ON_EACH_DEVICE(EdgeList);

}  // namespace
}  // namespace pleat::test
