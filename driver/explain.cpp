#include "explain.hpp"

#include "forced_kernel.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <pleat/runtime/explain.hpp>
#include <pleat/tensor_description/draw.hpp>

#include "batch.hpp"
#include "harness/text.hpp"
#include "input/flag_table.hpp"
#include "operations/request.hpp"
#include "output/console.hpp"
#include "output/provenance.hpp"

namespace pleat::driver {
namespace {

std::int64_t length(const Figure& matrix, int axis) {
  return matrix.view.dimensions[matrix.view.axes[axis].dimension].length;
}

std::vector<Figure> matrices_of(const GemmOutline& gemm) {
  return {{"A (m, k), " + gemm.a.title, gemm.a.view},
          {"B (n, k), " + gemm.b.title, gemm.b.view},
          {"C (m, n), " + gemm.c.title, gemm.c.view}};
}

std::string gemm_text(const GemmOutline& gemm) {
  std::string lines = text("GEMM: m = {}, n = {}, k = {}\n", length(gemm.c, 0), length(gemm.c, 1), length(gemm.a, 1));
  if (gemm.parts > 1) lines += text("  The first of {}, one for each group and phase of the stride.\n", gemm.parts);
  if (gemm.splits > 1) lines += text("  Each sum is split {} ways.\n", gemm.splits);
  if (gemm.batch_slices > 1)
    lines += text("  The problem runs in {} slices, to keep indices in 32 bits.\n", gemm.batch_slices);
  if (gemm.rearranged) lines += "  These are the plain problem's views. The kernel rearranges them.\n";
  for (const auto& [title, view] : matrices_of(gemm)) {
    lines += text("\n{}: {}\n", title, to_string(view));
    for (const Outline::Axis& axis : view.axes) {
      lines += text("    {}: {}\n", view.dimensions[axis.dimension].name, to_string(axis));
    }
  }
  return lines + '\n';
}

std::string kernels_text(const Explanation& explanation) {
  std::size_t width = explanation.kernel.size();
  for (const Alternative& other : explanation.alternatives) width = std::max(width, other.kernel.size());
  std::string lines = text("{}\nKernels:\n  {:<{}}  Chosen, with {} bytes of workspace.\n",
                           describe(explanation.provenance), explanation.kernel, width, explanation.workspace_bytes);
  for (const auto& [kernel, objection, relative_time] : explanation.alternatives) {
    const std::string estimate =
        relative_time > 0 ? text(", in an estimated {:.2f} times the time", relative_time) : "";
    lines += text("  {:<{}}  {}\n", kernel, width, objection.empty() ? text("It can run{}.", estimate) : objection);
  }
  return lines;
}

void refuse_what_needs_a_run(const Flags& flags) {
  const auto refuse_if_given = [&](std::string_view name) {
    if (flags.has(name))
      refuse("`pleat explain` runs nothing and prints text, so it does not take {}.", flags.origin(name));
  };
  refuse_if_given("json");
  refuse_if_given("compare");
  for (const Flag& flag : file_flags) {
    if (flag.name != "svg") refuse_if_given(flag.name);
  }
}

}  // namespace

void explain_job(const Flags& flags) {
  refuse_what_needs_a_run(flags);
  const Job job = job_from(flags);
  const Device device = device_spelled(job.device);
  std::vector<Figure> figures;
  for (const Direction direction : job.directions) {
    PlanOptions options = job.plan_options(direction);
    options.kernel = forced_kernel(job.kernel, [&] { return consider_kernels(job.problem, device, options); });
    const Explanation explanation = explain(job.problem, device, options);
    for (const std::string& warning : explanation.provenance.warnings) warn_about_store(warning);
    print(text("{}== {} {}, {}, on {} ==\n\n{}{}", direction == job.directions.front() ? "" : "\n", job.name,
               name_of(direction), name_of(job.problem.type), device.spelling(),
               explanation.gemm ? gemm_text(*explanation.gemm) : "", kernels_text(explanation)));
    if (!explanation.gemm) continue;
    for (auto& [title, view] : matrices_of(*explanation.gemm)) {
      figures.push_back({text("{}, {}", name_of(direction), title), std::move(view)});
    }
  }
  if (!flags.has("svg")) return;
  const std::string path(flags.word("svg"));
  if (!(std::ofstream(path) << to_svg(figures) << std::flush)) {
    refuse("--svg {}: It could not be written: {}.", path, std::strerror(errno));
  }
}

void explain_operation(std::span<const std::string> words) {
  const Request request = request_from(words);
  refuse_what_needs_a_run(request.flags);
  const Task& task = *request.task;
  const Runnable plan = task.plan(forced_kernel(request.flags.word("kernel"), [&] { return task.kernels(); }));
  Explanation explanation{plan.kernel, plan.candidate.workspace_bytes, {}, {}, plan.provenance};
  for (const auto& [name, objection] : task.kernels()) {
    if (name != plan.kernel) explanation.alternatives.push_back({name, objection, 0});
  }
  for (const std::string& warning : plan.provenance.warnings) warn_about_store(warning);
  print(text("== {} {}, {} {}, on {} ==\n\n{}", request.operation, task.name, name_of(task.setup.type), task.layout,
             task.device.spelling(), kernels_text(explanation)));
}

}  // namespace pleat::driver
