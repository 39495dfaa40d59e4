// What the tests of the compiled library share.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <pleat/runtime/plan.hpp>
#include <string>
#include <vector>

#include "driver/harness/trial.hpp"

namespace pleat::test {

inline constexpr Direction gemm_directions[] = {Direction::forward, Direction::data_gradient,
                                                Direction::weight_gradient};

struct Precision {
  const char* name;
  DataType type;
  Math math = Math::fp32;
};

inline constexpr Precision precisions[] = {{"fp32", DataType::fp32},
                                           {"tf32", DataType::fp32, Math::tf32},
                                           {"tf32x3", DataType::fp32, Math::tf32x3},
                                           {"fp16", DataType::fp16},
                                           {"bf16", DataType::bf16},
                                           {"int8", DataType::int8}};

// "gpu", and each emulated target.
std::vector<std::string> device_names();

// Whether PLEAT_KERNEL_FILTER may have left out some of its kernels. If not, a kernel that a test cannot find is a
// failure.
bool may_lack_kernels(const Device& device);

// A test for each device. The GPU's says that it skipped if there is none.
class OnEachDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] bool emulated() const { return device_.kind() == Device::Kind::emulator; }

  // Skips the test unless the device has all its kernels, and some of them use matrix units.
  void need_matrix_units() const;

  // Those of the problem's type and direction. On the emulator, it leaves out those that a simpler target has too, and
  // most of those that differ from another only by a copy.
  [[nodiscard]] std::vector<std::string> own_kernels(const Convolution& problem, const PlanOptions& options) const;
  // Those of them that can run the problem.
  [[nodiscard]] std::vector<Plan> plans_of_each_kernel(const Convolution& problem, PlanOptions options) const;

 private:
  Device device_{"auto"};
};

std::string name_test(const testing::TestParamInfo<std::string>& info);

#define PLEAT_TEST_ON_EACH_DEVICE(Suite) \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(device_names()), name_test)

// Batch, channels in and out, then a square image and filter with "same" padding.
Convolution square(std::int64_t n, std::int64_t c, std::int64_t k, std::int64_t image, std::int64_t filter,
                   DataType type = DataType::fp16, Layout layout = Layout::nhwc);

struct NamedProblem {
  std::string name;
  Convolution problem;
};

// A file in suites/.
std::vector<NamedProblem> read_suite(const std::string& file);

inline auto is_refused_with(const char* words) {
  return testing::Throws<Error>(testing::AllOf(testing::Property(&Error::kind, Error::Kind::invalid_argument),
                                               testing::Property(&Error::what, testing::HasSubstr(words))));
}

// The number in this variable of the environment, if it is set.
int setting(const char* name, int fallback);

std::string describe(const Convolution& problem, const PlanOptions& options);

}  // namespace pleat::test
