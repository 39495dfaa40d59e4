#include "seen_problems.hpp"

#include "driver/harness/text.hpp"

namespace pleat::driver {
namespace {

// As text, which takes a quarter of the numbers' memory.
std::string identity(const Job& job) {
  const Convolution& problem = job.problem;
  const auto& [fusion, prologue, moments] = job.fused;
  Shape all{problem.batch, problem.in_channels, problem.out_channels, problem.groups};
  const auto add = [&](auto... parts) { (all.push_back(static_cast<std::int64_t>(parts)), ...); };
  add(problem.transposed, problem.type, problem.result_type.value_or(DataType::fp16), problem.math,
      problem.input.layout, problem.filter.layout, problem.output.layout, problem.padding_mode);
  for (const Axis& axis : problem.axes) {
    add(axis.input, axis.filter, axis.stride, axis.dilation, axis.pad_left, axis.pad_right, axis.output_pad,
        axis.upsample);
  }
  // Most lines of a log have none of these.
  if (fusion.beta != 0 || fusion.activation != Activation::none || prologue.exists() || moments.per != Per::none ||
      fusion.scales != Scales{}) {
    add(-1, fusion.beta, fusion.activation, prologue.joined_channels, prologue.scale_and_shift, prologue.activation,
        moments.per, moments.sets, fusion.scales.input, fusion.scales.filter, fusion.scales.result);
  }
  return joined(all, " ");
}

std::size_t pass_of(const Job& job, Direction direction) {
  return 2 * static_cast<std::size_t>(direction) +
         (job.fused.fusion.bias && direction != Direction::data_gradient ? 1 : 0);
}

}  // namespace

void SeenProblems::add(const Job& job, Direction direction) { passes_[identity(job)].set(pass_of(job, direction)); }

void SeenProblems::drop_from(Job& job) const {
  const auto found = passes_.find(identity(job));
  if (found == passes_.end()) return;
  std::erase_if(job.directions, [&](Direction direction) { return found->second.test(pass_of(job, direction)); });
}

}  // namespace pleat::driver
