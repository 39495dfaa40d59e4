// A shipped record that a change of the kernels has made stale is passed over in silence, so only this test can tell.
#include "runtime/tuning/shipped.hpp"

#include <set>

#include "runtime/product/product.hpp"
#include "runtime/tuning/convolution_key.hpp"
#include "support.hpp"

namespace pleat::test {
namespace {

std::vector<Convolution> listed_problems() {
  std::vector<Convolution> problems;
  for (const char* suite : {"resnet50.csv", "classic.csv", "modern.csv"}) {
    for (auto [name, problem] : read_suite(suite)) {
      for (const Precision& precision : precisions) {
        problem.type = precision.type;
        problem.math = precision.math;
        for (const Layout layout : {Layout::nchw, Layout::nhwc, Layout::chwn}) {
          problem.input = problem.filter = problem.output = layout;
          problems.push_back(problem);
        }
      }
    }
  }
  return problems;
}

TEST(ShippedRecords, NameWhatThisBuildCanRun) {
  const std::vector<std::string> names = device_names();
  std::set<detail::Key> checked;
  for (const detail::DeviceRecords& shipped : detail::shipped_records()) {
    const std::string twin = "cpu:" + shipped.hardware.architecture;
    if (std::ranges::count(names, twin) == 0) GTEST_SKIP() << "This build cannot emulate " << twin << ".";
    const Device device(twin);
    for (const Convolution& problem : listed_problems()) {
      for (const Direction direction : gemm_directions) {
        for (const bool specialize : {false, true}) {
          const PlanOptions options{.direction = direction, .specialize = specialize};
          const auto record = shipped.records.find(detail::convolution_keys(problem, options).front());
          if (record == shipped.records.end()) continue;
          checked.insert(record->first);
          const auto operation = detail::operation_of(problem, device, options);
          const auto& product = dynamic_cast<const detail::Product&>(*operation);
          EXPECT_STREQ(product.following(record->second.configuration).outlook.objection, nullptr)
              << record->second.configuration.kernel << ": " << describe(problem, options);
        }
      }
    }
  }
  EXPECT_GT(checked.size(), 300);
}

}  // namespace
}  // namespace pleat::test
