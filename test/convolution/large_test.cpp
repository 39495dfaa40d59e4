// suites/large.csv: tensors past 2^31 and 2^32 elements.
#include <map>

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

}  // namespace
}  // namespace pleat::test
