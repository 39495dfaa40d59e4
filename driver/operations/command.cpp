#include "command.hpp"

#include "driver/forced_kernel.hpp"

#include <algorithm>

#include "driver/harness/memory.hpp"
#include "driver/harness/text.hpp"
#include "driver/output/console.hpp"
#include "driver/output/help.hpp"
#include "driver/output/provenance.hpp"
#include "driver/peer/cublas.hpp"
#include "flag_table.hpp"
#include "report.hpp"

namespace pleat::driver {
namespace {

constexpr double patience_in_emulated_operations = 2e10;

// The first is the library's own choice, unless a kernel is named.
std::vector<Runnable> plans_for(const Task& task, const std::string& kernel) {
  std::vector<Runnable> plans{task.plan(forced_kernel(kernel, [&] { return task.kernels(); }))};
  for (const auto& [name, objection] : kernel == "all" ? task.kernels() : std::vector<KernelVerdict>()) {
    if (objection.empty() && name != plans.front().kernel) plans.push_back(task.plan(name));
  }
  for (const Runnable& plan : plans) warn_of(plan.provenance);
  return plans;
}

Runnable fastest(const std::vector<Runnable>& plans, Trial& trial) {
  std::vector<double> times(plans.size());
  std::ranges::transform(plans, times.begin(), [&](const Runnable& plan) { return trial.time(plan.candidate); });
  return plans.at(std::ranges::min_element(times) - times.begin());
}

void show(const Report& report) {
  print((report.request.flags.has("json") ? report.json_line() : report.line()) + '\n');
  if (report.failed()) complain(text("The kernel {} is wrong. {}", report.plan.kernel, report.verdict->fault));
}

ExitStatus run(const Request& request, std::vector<Runnable> plans, bool search) {
  const Flags& flags = request.flags;
  const Task& task = *request.task;
  const bool on_gpu = is_gpu(task.device);
  const bool timed = flags.has("compare") || flags.word("time", on_gpu && !flags.has("json") ? "1" : "0") == "1";
  if (!on_gpu && task.operations > patience_in_emulated_operations) {
    complain(text("This will be long: it emulates {:.3g} GFLOP on the CPU. Try smaller sizes, or --dry-run.",
                  task.operations / 1e9));
  }

  Trial trial(task.setup, task.device, {.pattern = request.pattern});
  if (search) plans = {fastest(plans, trial)};
  std::optional<PeerTime> peer;
  if (flags.has("compare") || (request.operation == "elementwise" && timed && on_gpu)) {
    peer = task.time_peer(trial, request.launches);
    if (!peer->note.empty()) complain(peer->note);
  }

  ExitStatus status = ExitStatus::success;
  for (const Runnable& plan : plans) {
    Report report{.request = request, .plan = plan, .peer = peer};
    if (flags.word("verify") != "0") {
      report.verdict = trial.judge(plan.candidate);
    } else if (!timed) {
      trial.run(plan.candidate);
    }
    if (timed && !report.failed()) report.microseconds = trial.time(plan.candidate, request.launches);
    if (report.failed()) status = ExitStatus::wrong_result;
    show(report);
  }
  return status;
}

}  // namespace

bool is_operation_word(std::string_view word) { return word == "gemm" || word == "gemv" || word == "elementwise"; }

ExitStatus run_operation(std::span<const std::string> words) {
  const Request request = request_from(words);
  const Flags& flags = request.flags;
  const Device& device = request.task->device;
  if (flags.has("compare") && device.kind() != Device::Kind::cuda) {
    throw Error(Error::Kind::no_device,
                text("--compare cublas needs an NVIDIA GPU, but the device is {}.", device.spelling()));
  }
  if (flags.has("compare")) cublas_version();  // It fails before anything is allocated.

  const bool search = flags.word("search") == "1" && !flags.has("kernel") && is_gpu(device) && !flags.has("dry-run");
  const std::vector<Runnable> plans = plans_for(*request.task, search ? "all" : std::string(flags.word("kernel")));
  if (!flags.has("dry-run")) return run(request, plans, search);
  for (const Runnable& plan : plans) show({request, plan});
  return ExitStatus::success;
}

std::string operations_help() {
  return help_section("pleat gemm, for C = alpha op(A) op(B) + beta C", gemm_flags) +
         help_section("pleat gemv, for y = alpha op(A) x + beta y", gemv_flags) +
         help_section("gemm and gemv", product_flags) +
         help_section("pleat elementwise, for result = function(a) or function(a, b)", elementwise_flags) +
         help_section("gemm, gemv and elementwise take the running flags, and", type_flags);
}

}  // namespace pleat::driver
