// Tensors past 2^31 and 2^32 elements.
#include <map>
#include <pleat/runtime/gemm.hpp>
#include <random>

#include "support.hpp"

namespace pleat::test {
namespace {

TEST(LargeList, VerifiesAndCrossesTwoToThe31AtLittleCost) {
  const Device device;
  if (device.kind() == Device::Kind::emulator) GTEST_SKIP() << "There is no GPU.";
  for (const Direction direction : gemm_directions) {
    std::map<std::string, double> time_for_an_image;
    for (auto [name, problem] : read_suite("large.csv")) {
      problem.type = DataType::fp16;
      const PlanOptions options{.direction = direction};
      try {
        driver::Trial trial(problem, device, options);
        const driver::Candidate candidate = trial.candidate(Plan(problem, device, options));
        EXPECT_EQ(trial.verify(candidate).fault, "") << name;
        if (name.starts_with("batch_")) time_for_an_image[name] = trial.time(candidate) / problem.batch;
      } catch (const Error& error) {
        if (error.kind() != Error::Kind::out_of_memory) throw;
        GTEST_SKIP() << error.what();
      }
    }
    EXPECT_LE(time_for_an_image.at("batch_just_over_2g"), 1.25 * time_for_an_image.at("batch_just_under_2g"));
  }
}

class LargeProblems : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    if (!IsSkipped()) need_matrix_units();
  }
};

TEST_P(LargeProblems, AreNotLeftToThePortableKernel) {
  std::vector<NamedProblem> problems = read_suite("large.csv");
  const auto add = [&](const char* name, std::int64_t n, std::int64_t c, std::int64_t k, const Shape& lengths) {
    problems.push_back({name, {.batch = n, .in_channels = c, .out_channels = k}});
    for (const std::int64_t length : lengths)
      problems.back().problem.axes.push_back({.input = length, .filter = 3, .pad_left = 1});
  };
  add("long signal", 1, 128, 128, {20'000'000});
  add("few large frames", 1, 256, 128, {9, 1088, 1920});
  add("volume with many weights", 1, 512, 1024, {129, 272, 272});
  add("batch of large images", 3, 128, 256, {4097, 4097});
  for (auto [name, problem] : problems) {
    problem.type = DataType::fp16;
    for (const Layout layout : {Layout::nchw, Layout::nhwc}) {
      problem.input = problem.filter = problem.output = layout;
      for (const Direction direction : gemm_directions) {
        const PlanOptions options{.direction = direction};
        EXPECT_THAT(Plan(problem, device(), options).kernel(), testing::Not(testing::HasSubstr("portable")))
            << name << ": " << describe(problem, options);
      }
    }
  }
}

using OddProblems = OnEachDevice;

TEST_P(OddProblems, AreNotLeftToThePortableKernel) {
  if (may_lack_kernels(device()) || device().architecture() == "portable") GTEST_SKIP() << "It may have no other.";
  std::mt19937 random(1);
  const auto one_of = [&](const Shape& choices) { return choices[random() % choices.size()]; };
  for (int turn = 0; turn < 120; ++turn) {
    const std::int64_t groups = one_of({1, 3, 8});
    const Precision& precision = precisions[one_of({1, 3, 4})];
    const Axis axis{.input = 40, .filter = one_of({2, 3, 5}), .stride = one_of({1, 2, 3})};
    Convolution problem = square(33, groups * one_of({7, 30, 255}), groups * one_of({7, 24, 100}), 1, 1, precision.type,
                                 static_cast<Layout>(turn % 3));
    problem.axes = {{.input = 16, .filter = 3}, axis, axis};
    problem.groups = groups;
    problem.math = precision.math;
    if (problem.in_channels * problem.out_channels / groups < 1000) continue;
    const PlanOptions options{.direction = gemm_directions[turn / 3 % 3]};
    EXPECT_THAT(Plan(problem, device(), options).kernel(), testing::Not(testing::HasSubstr("portable")))
        << describe(problem, options);
  }
}

PLEAT_TEST_ON_EACH_DEVICE(OddProblems);

TEST_P(LargeProblems, OfMatricesAreNotLeftToThePortableKernel) {
  for (MatrixProduct product :
       {MatrixProduct{.m = 4096, .n = 262'144, .k = 5376}, MatrixProduct{.m = 4096, .n = 4096, .k = 400'000},
        MatrixProduct{.m = 1'000'000, .n = 4096, .k = 4096},
        MatrixProduct{.m = 2048, .n = 2048, .k = 128, .batch = 512},
        MatrixProduct{.m = 1'000'001, .n = 4097, .k = 4099},
        MatrixProduct{.m = 2049, .n = 2049, .k = 129, .batch = 512}}) {
    product.type = DataType::fp16;
    for (const int form : {0, 1, 2, 3}) {
      product.a.transposed = form / 2 == 1;
      product.b.transposed = form % 2 == 1;
      EXPECT_THAT(GemmPlan(product, device()).kernel(), testing::Not(testing::HasSubstr("portable")))
          << product.m << " by " << product.n << ", in form " << form;
    }
  }
}

PLEAT_TEST_ON_EACH_DEVICE(LargeProblems);

}  // namespace
}  // namespace pleat::test
