#include <algorithm>
#include <pleat/runtime/explain.hpp>
#include <pleat/tensor_operation/algorithm/implicit_gemm.hpp>

#include "product.hpp"

namespace pleat {
namespace detail {
namespace {

// Kernels' views differ in what their types promise, and on Hopper in some padding. So the feed that promises nothing
// stands in for all, with their values, and the analysis finds the vectors again from those.
template <Role R, int Rank>
GemmOutline outline_views(const Task& task, const GemmSchedule& schedule) {
  const auto whole = problem_of<Promise{.role = R, .rank = Rank, .wide = true}>(
      task, Strided<float>{}, Strided<float>{}, Strided<float>{}, NoEpilogue{});
  const Lowering<Plain<decltype(whole)>, Portable> lowering(whole, schedule.order);
  const auto outlined = [&](const auto& problem) {
    const auto part = problem.part(0);
    return GemmOutline{.a = {"", outline(part.a.view, task.widest_vector())},
                       .b = {"", outline(part.b.view, task.widest_vector())},
                       .c = {"", outline(part.c.view, 16 / task.result_bytes)},
                       .parts = problem.parts()};
  };
  if constexpr (R == Role::correlation) {
    if (schedule.rows.exist() && schedule.rows.plain)
      return outlined(lowering.correlation(schedule.rows.as_plain<const float>(task)));
  }
  return outlined(lowering.in_place());
}

template <int Rank>
GemmOutline outline_views(const Task& task, const GemmSchedule& schedule) {
  return task.form == Form::weight_gradient ? outline_views<Role::weight_gradient, Rank>(task, schedule)
                                            : outline_views<Role::correlation, Rank>(task, schedule);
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

void name_matrices(GemmOutline& gemm, Direction direction, bool transposed, const Copies& copies) {
  const bool forward = direction == Direction::forward;
  const bool weights = direction == Direction::weight_gradient;
  gemm.a.title = forward || (weights && !transposed) ? "the input" : "the output's gradient";
  if (weights) {
    gemm.b.title = transposed ? "the input" : "the output's gradient";
  } else {
    gemm.b.title = gemm.packs_filter ? "the packed filter" : "the filter";
  }
  gemm.c.title = forward ? "the output" : weights ? "the filter's gradient" : "the input's gradient";
  if (gemm.rearranged) return;
  if (copies.source > 0) gemm.a.title = "a copy of " + gemm.a.title;
  if (copies.second > 0) gemm.b.title = "a copy of " + gemm.b.title;
}

GemmOutline outline_gemm(const Product& product, const Strategy& strategy) {
  const Kernel& kernel = *strategy.kernel;
  GemmSchedule schedule;
  Task task = product.task_for(kernel);
  const bool own_views = kernel.describe(task, product.budget_for(strategy), schedule);
  if (!own_views) {
    task = as_solved(task, strategy.outlook);
    schedule = {.order = Order::plain(task), .splits = strategy.outlook.splits};
  }
  schedule.order.inner = task.inner;  // Without the padding to TMA's boxes.
  GemmOutline gemm = task.rank <= 1   ? outline_views<1>(task, schedule)
                     : task.rank == 2 ? outline_views<2>(task, schedule)
                                      : outline_views<3>(task, schedule);
  for (Figure* matrix : {&gemm.a, &gemm.b, &gemm.c}) drop_identities(matrix->view);
  gemm.splits = schedule.splits;
  gemm.batch_slices = task.slices * product.sections();
  gemm.packs_filter = schedule.packs;
  gemm.rearranged = !own_views;
  return gemm;
}

}  // namespace
}  // namespace detail

Explanation explain(const Convolution& problem, const Device& device, const PlanOptions& options) {
  const auto operation = detail::operation_of(problem, device, options);
  const auto planned = operation->plan();
  Explanation explanation{planned->kernel, planned->workspace_bytes, {}, {}, planned->provenance};
  const auto* product = dynamic_cast<const detail::Product*>(operation.get());
  if (product == nullptr) return explanation;

  const detail::Strategy chosen = product->following(planned->configuration);
  if (problem.batch > 0) explanation.gemm = detail::outline_gemm(*product, chosen);
  if (explanation.gemm)
    detail::name_matrices(*explanation.gemm, options.direction, problem.transposed, chosen.outlook.copies);
  if (explanation.gemm && chosen.kernel->promise.borders)
    explanation.gemm->a.title += ", whose padding repeats its elements";
  for (const auto& [kernel, namesake, outlook, relaxed] : product->ranked()) {
    if (kernel == chosen.kernel) continue;
    explanation.alternatives.push_back({kernel->name, outlook.objection != nullptr ? outlook.objection : "",
                                        chosen.outlook.cycles > 0 ? outlook.cycles / chosen.outlook.cycles : 1});
  }
  return explanation;
}

}  // namespace pleat
