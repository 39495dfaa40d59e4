#include <algorithm>
#include <pleat/runtime/explain.hpp>

#include "choice.hpp"
#include "kernels/problems.hpp"
#include "plan_access.hpp"

namespace pleat {
namespace detail {
namespace {

// Kernels' views differ in what their types promise, and on Hopper in some padding. So the variant that promises
// nothing stands in for all, with their values, and the analysis finds the vectors again from those.
template <Role R, bool AnyFilter, int Rank>
GemmOutline outline_views(const Work& work) {
  const auto problem = problem_of<float, Variant{.role = R, .rank = Rank, .any_filter = AnyFilter, .wide = true}>(work);
  const auto part = problem.part(0);
  const int operand_vector = 16 / operand_bytes(work.task.type);
  return {.a = {"", outline(part.a.view, operand_vector)},
          .b = {"", outline(part.b.view, operand_vector)},
          .c = {"", outline(part.c.view, 16 / result_bytes(work.task.type))},
          .parts = problem.parts()};
}

template <int Rank>
GemmOutline outline_views(const Variant& variant, const Work& work) {
  if (variant.role == Role::weight_gradient) return outline_views<Role::weight_gradient, true, Rank>(work);
  return variant.any_filter ? outline_views<Role::correlation, true, Rank>(work)
                            : outline_views<Role::correlation, false, Rank>(work);
}

// A kernel serves every problem, so some of its transforms change nothing in this one.
void drop_identities(Outline& view) {
  std::vector<int> new_id(view.dimensions.size());
  std::vector<Outline::Dimension> dimensions{view.dimensions.front()};
  std::vector<Outline::Transform> transforms;
  for (Outline::Transform transform : view.transforms) {
    for (int& id : transform.replaced) id = new_id[id];
    if (transform.constant == 0 && transform.coefficients == std::vector<int64>{1}) {
      const Outline::Dimension& before = dimensions[transform.replaced.front()];
      const Outline::Dimension& after = view.dimensions[transform.made.front()];
      if (before.name == after.name && before.length == after.length) {
        new_id[transform.made.front()] = transform.replaced.front();
        continue;
      }
    }
    for (int& id : transform.made) {
      dimensions.push_back({view.dimensions[id].name, view.dimensions[id].length});
      id = new_id[id] = static_cast<int>(dimensions.size()) - 1;
    }
    transforms.push_back(std::move(transform));
  }
  for (Outline::Axis& axis : view.axes) axis.dimension = new_id[axis.dimension];
  view.dimensions = std::move(dimensions);
  view.transforms = std::move(transforms);
}

void name_matrices(GemmOutline& gemm, Direction direction, bool transposed) {
  const bool forward = direction == Direction::forward;
  const bool weights = direction == Direction::weight_gradient;
  gemm.a.title = forward || (weights && !transposed) ? "the input" : "the output's gradient";
  if (weights) {
    gemm.b.title = transposed ? "the input" : "the output's gradient";
  } else {
    gemm.b.title = gemm.packs_filter ? "the packed filter" : "the filter";
  }
  gemm.c.title = forward ? "the output" : weights ? "the filter's gradient" : "the input's gradient";
}

GemmOutline outline_gemm(const Strategy& strategy) {
  Variant variant = strategy.kernel->variant;
  // A recast task has no memory of its own to show.
  Schedule schedule =
      variant.recast == Recast::none ? strategy.schedule : Schedule{.block_size = strategy.task.channels};
  schedule.inner = strategy.task.inner;  // Without the padding to the copy engine's boxes.
  const Work work{strategy.task, schedule, {}};
  variant.any_filter |= !schedule.rows.plain || variant.recast != Recast::none;
  GemmOutline gemm = strategy.task.rank <= 1   ? outline_views<1>(variant, work)
                     : strategy.task.rank == 2 ? outline_views<2>(variant, work)
                                               : outline_views<3>(variant, work);
  for (Figure* matrix : {&gemm.a, &gemm.b, &gemm.c}) drop_identities(matrix->view);
  gemm.splits = schedule.splits;
  gemm.batch_slices = strategy.slices;
  gemm.packs_filter = strategy.packed_filter_bytes > 0;
  return gemm;
}

}  // namespace
}  // namespace detail

Explanation explain(const Convolution& problem, const Device& device, const PlanOptions& options) {
  const Plan plan(problem, device, options);
  Explanation explanation{plan.kernel(), plan.workspace_bytes(), {}, {}, plan.provenance()};
  if (options.direction == Direction::bias_gradient) return explanation;

  const detail::Strategy& chosen = detail::PlanAccess::strategy(plan);
  if (problem.batch > 0 && chosen.kernel->planner == nullptr) {
    detail::name_matrices(explanation.gemm.emplace(detail::outline_gemm(chosen)), options.direction,
                          problem.transposed);
  }
  for (const detail::Strategy& other : detail::PlanAccess::ranked(problem, device, options)) {
    if (other.kernel == chosen.kernel) continue;
    explanation.alternatives.push_back({other.kernel->name, other.objection != nullptr ? other.objection : "",
                                        chosen.cycles > 0 ? other.cycles / chosen.cycles : 1});
  }
  return explanation;
}

}  // namespace pleat
