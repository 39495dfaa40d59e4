#include "driver/harness/text.hpp"
#include "driver/input/strings.hpp"
#include "formats.hpp"

namespace pleat::driver {
namespace {

struct Cells {
  std::string name, direction, type, layout, kernel, verdict, time, rate, peer, speedup;
};

std::string aligned(const Table& table, const Cells& cells) {
  std::string line = text("{:<{}}  {:<5}  {:<6}  {:<6}  {:<{}}  {:<15}", cells.name, table.name_width, cells.direction,
                          cells.type, cells.layout, cells.kernel, table.kernel_width, cells.verdict);
  if (table.timed) line += text("  {:>10}  {:>8}", cells.time, cells.rate);
  if (table.compared) line += text("  {:>10}  {:>7}", cells.peer, cells.speedup);
  return line.substr(0, line.find_last_not_of(' ') + 1);
}

std::string verdict_of(const Outcome& outcome) {
  if (!outcome.verdict) return outcome.job.dry_run ? "not run" : "not checked";
  if (outcome.failed()) return "WRONG";
  const Job::Files& files = outcome.job.files;
  const bool own_data = !(files.input + files.filter + files.output_gradient + files.bias).empty();
  const bool exact =
      (outcome.job.pattern == reference::Pattern::exact && !own_data) || outcome.job.problem.type == DataType::int8;
  return std::string(exact ? "exact" : "ok") +
         (outcome.verdict->compared < outcome.verdict->elements ? " (sampled)" : "");
}

std::string duration(std::optional<double> microseconds) {
  if (!microseconds) return "-";
  return *microseconds < 1e5 ? text("{:.1f} us", *microseconds) : text("{:.1f} ms", *microseconds / 1000);
}

}  // namespace

std::string Table::header() const {
  return aligned(*this,
                 {"problem", "pass", "type", "layout", "kernel", "verdict", "time", "TFLOP/s", "cuDNN", "speedup"});
}

std::string Table::row(const Outcome& outcome) const {
  const Convolution& problem = outcome.job.problem;
  const auto tflops = outcome.tflops();
  const auto speedup = outcome.speedup();
  return aligned(*this, {.name = printable(outcome.job.name),
                         .direction = name_of(outcome.direction),
                         .type = problem.math == Math::fp32 ? name_of(problem.type) : name_of(problem.math),
                         .layout = name_of(problem.input.layout, problem.axes.size()),
                         .kernel = outcome.kernel,
                         .verdict = verdict_of(outcome),
                         .time = duration(outcome.microseconds),
                         .rate = !tflops              ? "-"
                                 : outcome.emulated() ? "emulated"
                                                      : text("{:.1f}", *tflops),
                         .peer = duration(outcome.peer_microseconds()),
                         .speedup = speedup ? text("{:.2f}x", *speedup) : "-"});
}

std::string table_row(const Device& device) {
  if (device.kind() == Device::Kind::emulator) return text("{:<12} {}", device.spelling(), device.name());
  return text("{:<12} {}, {}, {} multiprocessors", device.spelling(), device.name(), device.architecture(),
              device.multiprocessors());
}

}  // namespace pleat::driver
