#include "run_job.hpp"

#include <algorithm>

#include "data_files.hpp"
#include "harness/memory.hpp"

namespace pleat::driver {
namespace {

std::vector<Plan> plans_for(const Job& job, const Device& device, PlanOptions options, bool every_kernel) {
  if (!every_kernel) {
    options.kernel = job.kernel;
    return {Plan(job.problem, device, options)};
  }
  std::vector<Plan> plans;
  for (const KernelVerdict& verdict : consider_kernels(job.problem, device, options)) {
    options.kernel = verdict.kernel;
    if (verdict.objection.empty()) plans.emplace_back(job.problem, device, options);
  }
  return plans;
}

Plan fastest(const std::vector<Plan>& plans, Trial& trial) {
  std::vector<double> times(plans.size());
  std::ranges::transform(plans, times.begin(), [&](const Plan& plan) { return trial.time(trial.candidate(plan)); });
  return plans.at(std::ranges::min_element(times) - times.begin());
}

// The emulator's findings count against the kernel, and the run goes on. A GPU is of no use after a fault.
Verdict verify(Trial& trial, const Candidate& candidate, const Device& device) {
  try {
    return trial.verify(candidate);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::device_fault || is_gpu(device)) throw;
    return {error.what()};
  }
}

std::string bias_gradient_fault(const Job& job, const Device& device, const TrialData& data) {
  const PlanOptions options = job.plan_options(Direction::bias_gradient);
  Trial trial(job.problem, device, options, data);
  const Verdict verdict = verify(trial, trial.candidate(Plan(job.problem, device, options)), device);
  return verdict.passed() ? "" : "The bias gradient is wrong. " + verdict.fault;
}

}  // namespace

void run_job(const Job& job, const Device& device, Direction direction, bool timed,
             const std::function<void(const Outcome&)>& report) {
  const Geometry geometry = geometry_of(job.problem);
  const PlanOptions options = job.plan_options(direction);
  const bool search = job.search && job.kernel.empty() && is_gpu(device) && !job.dry_run;
  std::vector<Plan> plans = plans_for(job, device, options, search || job.kernel == "all");
  const auto outcome_of = [&](const Plan& plan) {
    return Outcome{job, device, geometry, direction, plan.kernel(), &plan == plans.data(), plan.workspace_bytes()};
  };
  if (job.dry_run) {
    for (const Plan& plan : plans) report(outcome_of(plan));
    return;
  }

  const TrialData data = load_data(job, geometry);
  const bool checks_bias = job.verify && job.bias && direction == Direction::weight_gradient;
  const std::string bias_fault = checks_bias ? bias_gradient_fault(job, device, data) : "";
  Trial trial(job.problem, device, options, data);
  if (search) plans = {fastest(plans, trial)};
  const auto peer =
      job.compare ? std::optional(time_cudnn(trial, job.problem, device, options, job.launches)) : std::nullopt;

  for (const Plan& plan : plans) {
    const Candidate candidate = trial.candidate(plan);
    Outcome outcome = outcome_of(plan);
    outcome.peer = peer;
    if (job.verify) {
      outcome.verdict = verify(trial, candidate, device);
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
