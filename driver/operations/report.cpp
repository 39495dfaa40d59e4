#include "report.hpp"

#include "driver/harness/memory.hpp"
#include "driver/harness/text.hpp"
#include "driver/input/job.hpp"
#include "driver/output/fields.hpp"

namespace pleat::driver {
namespace {

std::string verdict_of(const Report& report) {
  if (!report.verdict) return report.request.flags.has("dry-run") ? "not run" : "not checked";
  if (report.failed()) return "WRONG";
  return report.verdict->compared < report.verdict->elements ? "ok (sampled)" : "ok";
}

std::optional<double> speedup_of(const Report& report) {
  if (!report.microseconds || !report.peer || !report.peer->microseconds) return std::nullopt;
  return *report.peer->microseconds / *report.microseconds;
}

}  // namespace

std::string Report::line() const {
  const Task& task = *request.task;
  std::string all =
      text("{} {}  {}  {}  {}  {}{}  {}", request.operation, task.name,
           task.math == Math::fp32 ? name_of(task.setup.type) : name_of(task.math), task.layout, task.device.spelling(),
           plan.kernel, plan.provenance.specialized ? " (specialised)" : "", verdict_of(*this));
  if (!microseconds) return all;
  all += text("  {:.1f} us  ", *microseconds);
  if (!is_gpu(task.device)) return all + "emulated";
  all += request.operation == "gemm" ? text("{:.1f} TFLOP/s", task.operations / 1e6 / *microseconds)
                                     : text("{:.0f} GB/s", task.bytes() / 1e3 / *microseconds);
  const auto speedup = speedup_of(*this);
  if (!speedup) return all;
  return all + (request.operation == "elementwise"
                    ? text("  {:.0f}% of the copy bandwidth", 100 * *speedup)
                    : text("  {}: {:.1f} us  speedup {:.2f}x", peer->name, *peer->microseconds, *speedup));
}

std::string Report::json_line() const {
  const Task& task = *request.task;
  Json fields;
  fields["name"] = task.name;
  fields["operation"] = request.operation;
  fields["dtype"] = name_of(task.setup.type);
  if (request.operation == "gemm" && task.setup.type == DataType::fp32) fields["math"] = name_of(task.math);
  fields["layout"] = task.layout;
  fields["device"] = task.device.spelling();
  fields["emulated"] = !is_gpu(task.device);
  fields["kernel"] = plan.kernel;
  add_provenance(fields, plan.provenance);
  fields["output_shape"] = task.setup.result.geometry.lengths;
  fields["workspace_bytes"] = plan.candidate.workspace_bytes;
  add_verdict(fields, verdict);
  if (microseconds) {
    fields["time_us"] = *microseconds;
    fields["tflops"] = task.operations / 1e6 / *microseconds;
    fields["gbps"] = task.bytes() / 1e3 / *microseconds;
  }
  if (peer) add_peer(fields, *peer, speedup_of(*this));
  return dump(fields);
}

}  // namespace pleat::driver
