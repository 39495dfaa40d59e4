#include "support.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>

#include "driver/input/problem_list.hpp"

namespace pleat::test {

namespace {

// Behind a copy, a kernel is the same instance as without. Those that store planes have no other use than with one.
bool repeats_an_instance(const std::string& kernel) {
  const auto has = [&](const char* word) { return kernel.find(word) != std::string::npos; };
  const bool copies = has("_im2col") || (has("_repacked") && !has("_planar") && !has("_shuffled") && !has("_halo"));
  return copies && !has("_128x128x");
}

}  // namespace

std::vector<std::string> device_names() {
  std::vector<std::string> names{"gpu"};
  for (const Device& device : Device::all()) {
    if (device.kind() == Device::Kind::emulator) names.push_back(device.spelling());
  }
  return names;
}

bool may_lack_kernels(const Device& device) {
  constexpr bool filtered[] = {PLEAT_GPU_FILTERED != 0, PLEAT_EMULATOR_FILTERED != 0};
  return filtered[device.kind() == Device::Kind::emulator ? 1 : 0];
}

void OnEachDevice::SetUp() {
  if (GetParam() != "gpu") {
    device_ = Device(GetParam());
  } else if (emulated()) {
    GTEST_SKIP() << "There is no GPU.";
  }
}

void OnEachDevice::need_matrix_units() const {
  if (may_lack_kernels(device_)) GTEST_SKIP() << "PLEAT_KERNEL_FILTER may have left some kernels out.";
  const auto uses_them = [](const KernelVerdict& each) {
    return testing::Matches(testing::ContainsRegex("^(w?g?mma|mfma)_"))(each.kernel);
  };
  if (std::ranges::none_of(consider_kernels(square(1, 8, 8, 8, 1), device_), uses_them))
    GTEST_SKIP() << "It has no matrix units.";
}

std::vector<std::string> OnEachDevice::own_kernels(const Convolution& problem, const PlanOptions& options) const {
  std::vector<KernelVerdict> covered;
  if (emulated() && GetParam() != "cpu")
    covered = consider_kernels(problem, Device(GetParam() == "cpu:sm_90a" ? "cpu:sm_80" : "cpu"), options);
  std::vector<std::string> names;
  for (const KernelVerdict& verdict : consider_kernels(problem, device_, options)) {
    if (emulated() && repeats_an_instance(verdict.kernel)) continue;
    if (std::ranges::count(covered, verdict.kernel, &KernelVerdict::kernel) == 0) names.push_back(verdict.kernel);
  }
  return names;
}

std::vector<Plan> OnEachDevice::plans_of_each_kernel(const Convolution& problem, PlanOptions options) const {
  const std::vector<std::string> own = own_kernels(problem, options);
  std::vector<Plan> plans;
  for (const KernelVerdict& verdict : consider_kernels(problem, device_, options)) {
    if (!verdict.objection.empty() || std::ranges::count(own, verdict.kernel) == 0) continue;
    options.kernel = verdict.kernel;
    plans.emplace_back(problem, device_, options);
  }
  return plans;
}

std::string name_test(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, ':', '_');
  return name;
}

Convolution square(std::int64_t n, std::int64_t c, std::int64_t k, std::int64_t image, std::int64_t filter,
                   DataType type, Layout layout) {
  const Axis axis{.input = image, .filter = filter, .pad_left = filter / 2};
  return {.batch = n,
          .in_channels = c,
          .out_channels = k,
          .axes = {axis, axis},
          .type = type,
          .input = layout,
          .filter = layout,
          .output = layout};
}

std::vector<NamedProblem> read_suite(const std::string& file) {
  std::ifstream stream(PLEAT_SOURCE_DIR "/suites/" + file);
  std::vector<NamedProblem> problems;
  for (const driver::Entry& row :
       driver::read_problem_list(std::string(std::istreambuf_iterator<char>(stream), {}), {})) {
    problems.push_back({row.job.value().name, row.job.value().problem});
  }
  return problems;
}

int setting(const char* name, int fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stoi(text);
}

std::string describe(const Convolution& problem, const PlanOptions& options) {
  std::ostringstream text;
  text << "direction " << static_cast<int>(options.direction) << ", type " << static_cast<int>(problem.type)
       << ", math " << static_cast<int>(problem.math) << ", groups " << problem.groups
       << (problem.transposed ? ", transposed" : "") << ", padding mode " << static_cast<int>(problem.padding_mode);
  for (const Axis& axis : problem.axes) {
    text << ", axis (stride " << axis.stride << ", dilation " << axis.dilation << ", pads " << axis.pad_left << " "
         << axis.pad_right << ", upsample " << axis.upsample << ")";
  }
  const Geometry geometry = geometry_of(problem);
  for (const TensorGeometry& tensor : {geometry.input, geometry.filter, geometry.output}) {
    text << ", " << testing::PrintToString(tensor.lengths) << " by " << testing::PrintToString(tensor.strides);
  }
  return text.str();
}

}  // namespace pleat::test
