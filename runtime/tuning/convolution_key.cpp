#include "convolution_key.hpp"

#include <algorithm>
#include <array>

#include "../product/fp8_rules.hpp"
#include "../resampling/resampling.hpp"

namespace pleat::detail {
namespace {

std::string layout_name(const Format& format) {
  constexpr std::array names{"NCHW", "NHWC", "CHWN"};
  if (format.strides.empty()) return names.at(static_cast<std::size_t>(format.layout));
  std::string strides;
  for (const std::int64_t stride : format.strides) (strides += strides.empty() ? "" : ",") += std::to_string(stride);
  return strides;
}

bool lie_alike(const TensorGeometry& a, const TensorGeometry& b) {
  for (std::size_t d = 0; d < a.lengths.size(); ++d) {
    if (a.lengths[d] > 1 && a.strides[d] != b.strides[d]) return false;
  }
  return true;
}

// A framework gives strides even where a layout has a name, and must find the same records.
Convolution with_named_layouts(const Convolution& problem) {
  if (problem.input.strides.empty() && problem.filter.strides.empty() && problem.output.strides.empty()) return problem;
  const Geometry given = geometry_of(problem);
  Convolution named = problem;
  for (const Layout layout : {Layout::nchw, Layout::nhwc, Layout::chwn}) {
    named.input = named.filter = named.output = layout;
    const auto [input, filter, output] = geometry_of(named);
    if (lie_alike(input, given.input) && lie_alike(filter, given.filter) && lie_alike(output, given.output))
      return named;
  }
  return problem;
}

std::string layout_name(const Convolution& problem) {
  const std::string input = layout_name(problem.input);
  const std::string filter = layout_name(problem.filter);
  const std::string output = layout_name(problem.output);
  return input == filter && input == output ? input : input + " " + filter + " " + output;
}

// Such as "n8 c64 k64 in28x28 f3x3 p1x1".
std::string problem_name(const Convolution& problem) {
  std::string name = "n" + std::to_string(problem.batch) + " c" + std::to_string(problem.in_channels) + " k" +
                     std::to_string(problem.out_channels);
  const auto add = [&](const char* label, std::int64_t Axis::* member, auto usual) {
    if (std::ranges::all_of(problem.axes, [&](const Axis& axis) { return axis.*member == usual(axis); })) return;
    for (const Axis& axis : problem.axes) {
      (name += &axis == problem.axes.data() ? label : "x") += std::to_string(axis.*member);
    }
  };
  const auto zero = [](const Axis&) { return 0; };
  const auto one = [](const Axis&) { return 1; };
  add(" in", &Axis::input, zero);
  add(" f", &Axis::filter, zero);
  add(" s", &Axis::stride, one);
  add(" d", &Axis::dilation, one);
  add(" p", &Axis::pad_left, zero);
  add(" right", &Axis::pad_right, [](const Axis& axis) { return axis.pad_left; });
  add(" out_pad", &Axis::output_pad, zero);
  if (problem.groups != 1) name += " g" + std::to_string(problem.groups);
  if (is_bordered(problem)) name += " bordered";
  if (problem.transposed) name += " transposed";
  return name + result_in_key(problem.type, problem.result_type);
}

}  // namespace

std::vector<Key> convolution_keys(const Convolution& problem, const PlanOptions& options) {
  constexpr std::array operations{"conv_fwd", "conv_dgrad", "conv_wgrad", "conv_bgrad"};
  // What is quickest without moments may have to read the result again for them.
  const std::string name = problem_name(problem) + (options.moments.per == Per::none ? "" : " measured") +
                           (options.norm_gradient.per == Per::none ? "" : " norm") +
                           (options.prologue.exists() ? " mapped" : "");
  const Key plain{operations.at(static_cast<std::size_t>(options.direction)), facts_of(problem.type, problem.math).name,
                  layout_name(with_named_layouts(problem)), name, options.specialize};
  const bool fused = options.fusion != Fusion{};
  if (!fused && !options.prepared_filter) return {plain};
  Key own = plain;
  if (fused) own.problem += " fused";
  if (options.prepared_filter) own.problem += " prepared";
  return {own, plain};
}

}  // namespace pleat::detail
