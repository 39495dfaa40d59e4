#include "seen_problems.hpp"

#include "driver/harness/text.hpp"

namespace pleat::driver {
namespace {

// As text, which takes a quarter of the numbers' memory.
std::string identity(const Convolution& problem) {
  Shape all{problem.batch, problem.in_channels, problem.out_channels, problem.groups};
  const auto add = [&](auto... parts) { (all.push_back(static_cast<std::int64_t>(parts)), ...); };
  add(problem.transposed, problem.type, problem.math, problem.input.layout, problem.filter.layout,
      problem.output.layout);
  for (const Axis& axis : problem.axes) {
    add(axis.input, axis.filter, axis.stride, axis.dilation, axis.pad_left, axis.pad_right, axis.output_pad);
  }
  return joined(all, " ");
}

std::size_t pass_of(const Job& job, Direction direction) {
  return 2 * static_cast<std::size_t>(direction) + (job.bias && direction != Direction::data_gradient ? 1 : 0);
}

}  // namespace

void SeenProblems::add(const Job& job, Direction direction) {
  passes_[identity(job.problem)].set(pass_of(job, direction));
}

void SeenProblems::drop_from(Job& job) const {
  const auto found = passes_.find(identity(job.problem));
  if (found == passes_.end()) return;
  std::erase_if(job.directions, [&](Direction direction) { return found->second.test(pass_of(job, direction)); });
}

}  // namespace pleat::driver
