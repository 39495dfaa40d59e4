#include "run_job.hpp"

#include <algorithm>
#include <future>

#include "data_files.hpp"
#include "forced_kernel.hpp"
#include "harness/memory.hpp"
#include "output/console.hpp"
#include "output/provenance.hpp"
#include "tune/workshop.hpp"

namespace pleat::driver {
namespace {

bool searches(const Job& job, const Device& device) {
  return job.search && job.kernel.empty() && is_gpu(device) && !job.dry_run;
}

// One for each kernel that the job runs. The first is the library's own choice, unless the job names one.
std::vector<PlanOptions> options_for(const Job& job, const Device& device, Direction direction) {
  PlanOptions options = job.plan_options(direction);
  if (!searches(job, device) && job.kernel != "all") {
    options.kernel = forced_kernel(job.kernel, [&] { return consider_kernels(job.problem, device, options); });
    return {options};
  }
  PlanOptions built_in = options;
  built_in.specialize = false;
  const std::string chosen = Plan(job.problem, device, built_in).kernel();
  std::vector<PlanOptions> all{options};
  for (const KernelVerdict& verdict : consider_kernels(job.problem, device, options)) {
    options.kernel = verdict.kernel;
    if (verdict.objection.empty() && verdict.kernel != chosen) all.push_back(options);
  }
  return all;
}

Plan fastest(const std::vector<Plan>& plans, Trial& trial) {
  std::vector<double> times(plans.size());
  std::ranges::transform(plans, times.begin(), [&](const Plan& plan) { return trial.time(trial.candidate(plan)); });
  return plans.at(std::ranges::min_element(times) - times.begin());
}

std::string bias_gradient_fault(const Job& job, const Device& device, const TrialData& data) {
  const PlanOptions options = job.plan_options(Direction::bias_gradient);
  Trial trial(job.problem, device, options, data);
  const Verdict verdict = trial.judge(trial.candidate(Plan(job.problem, device, options)));
  return verdict.passed() ? "" : "The bias gradient is wrong. " + verdict.fault;
}

}  // namespace

void compile_ahead(const std::vector<std::pair<Job, const Device*>>& jobs) {
  std::vector<std::packaged_task<Provenance()>> tasks;
  for (const auto& [job, device] : jobs) {
    try {
      for (const Direction direction : job.directions) {
        for (const PlanOptions& options : options_for(job, *device, direction)) {
          tasks.emplace_back(
              [job = &job, device = device, options] { return Plan(job->problem, *device, options).provenance(); });
        }
      }
    } catch (const Error&) {
      continue;  // It comes again when the job runs, and is reported with its line.
    }
  }
  std::vector<std::future<Provenance>> results(tasks.size());
  std::ranges::transform(tasks, results.begin(), [](auto& task) { return task.get_future(); });
  std::vector<std::function<void()>> calls(tasks.size());
  std::ranges::transform(tasks, calls.begin(), [](auto& task) { return std::ref(task); });
  const Workshop workshop(std::move(calls));
  for (std::size_t i = 0; i < results.size(); ++i) {
    show_progress(progress_bar(i, results.size()) + " compiling");
    try {
      warn_of(results[i].get());
    } catch (const Error&) {
      continue;  // Likewise.
    }
  }
}

void run_job(const Job& job, const Device& device, Direction direction, bool timed,
             const std::function<void(const Outcome&)>& report) {
  const Geometry geometry = geometry_of(job.problem);
  const PlanOptions options = job.plan_options(direction);
  std::vector<Plan> plans;
  for (const PlanOptions& each : options_for(job, device, direction)) {
    warn_of(plans.emplace_back(job.problem, device, each).provenance());
  }
  const auto outcome_of = [&](const Plan& plan) {
    return Outcome{job,
                   device,
                   geometry,
                   direction,
                   plan.kernel(),
                   &plan == plans.data(),
                   plan.workspace_bytes(),
                   plan.provenance()};
  };
  if (job.dry_run) {
    for (const Plan& plan : plans) report(outcome_of(plan));
    return;
  }

  const TrialData data = load_data(job, geometry);
  const bool checks_bias = job.verify && job.fused.fusion.bias && direction == Direction::weight_gradient;
  const std::string bias_fault = checks_bias ? bias_gradient_fault(job, device, data) : "";
  Trial trial(job.problem, device, options, data);
  if (searches(job, device)) plans = {fastest(plans, trial)};
  const auto peer =
      job.compare ? std::optional(time_cudnn(trial, job.problem, device, options, job.launches)) : std::nullopt;

  for (const Plan& plan : plans) {
    const Candidate candidate = trial.candidate(plan);
    Outcome outcome = outcome_of(plan);
    outcome.peer = peer;
    if (job.verify) {
      outcome.verdict = trial.judge(candidate);
      if (outcome.verdict->passed()) outcome.verdict->fault = bias_fault;
    } else if (!timed) {
      trial.run(candidate);
    }
    if (timed && !outcome.failed()) outcome.microseconds = trial.time(candidate, job.launches);
    if (outcome.chosen && !job.files.result.empty()) save_result(job, geometry, direction, trial.result(candidate));
    report(outcome);
  }
}

}  // namespace pleat::driver
