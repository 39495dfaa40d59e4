#include "batch.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <utility>

#include "harness/memory.hpp"
#include "harness/text.hpp"
#include "input/seen_problems.hpp"
#include "input/strings.hpp"
#include "output/console.hpp"
#include "output/formats.hpp"
#include "output/summary.hpp"
#include "peer/cudnn.hpp"
#include "run_job.hpp"

namespace pleat::driver {
namespace {

constexpr double emulated_operations_a_second = 1e9;  // A rough figure, for a warning only.
constexpr double patience_in_seconds = 20;
constexpr std::size_t widest_name = 48;
constexpr std::size_t most_jobs_compiled_together = 1024;

class Batch {
 public:
  Batch(std::string list, const Flags& flags)
      : list_(std::move(list)), json_(flags.has("json")), csv_path_(flags.word("csv")) {}

  // Reports what is wrong with each entry before anything runs.
  void survey(const Entries& entries) {
    SeenProblems seen;
    entries([&](Entry entry) { may_run_.push_back(survey(entry, seen)); });
    warn_if_long();
    compile();
  }

  void run(const Entries& entries) {
    // Earlier results outlive a command that is refused as a whole.
    if (std::ranges::count(may_run_, true) == 0) return;
    if (!csv_path_.empty()) {
      csv_.open(csv_path_);
      write_csv(csv_header());
    }
    SeenProblems seen;
    std::size_t index = 0;
    entries([&](Entry entry) {
      if (may_run_[index++]) run(entry, seen);
    });
  }

  ExitStatus finish() {
    const std::string lines = summary_.notes() + (list_.empty() ? "" : summary_.totals());
    if (!lines.empty()) json_ ? print_aside(lines) : print((shown_device_ != nullptr ? "\n" : "") + lines);
    return status_;
  }

 private:
  // False if the entry has no job, or a bad one. A repeat may yet run, if its plan refuses the line before it.
  bool survey(Entry& entry, SeenProblems& seen) {
    if (entry.job && entry.skip_if_repeated) seen.drop_from(*entry.job);
    if (entry.job && entry.job->directions.empty()) return true;
    if (!entry.warning.empty()) complain(text("{}Warning: {}", place(entry), entry.warning));
    if (!entry.error.empty()) reject(entry, entry.error);
    if (!entry.job) return false;
    try {
      survey(*entry.job);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::invalid_argument) throw;
      reject(entry, error.what());
      return false;
    }
    if (entry.skip_if_repeated) {
      for (const Direction direction : entry.job->directions) seen.add(*entry.job, direction);
    }
    return true;
  }

  void warn_if_long() const {
    const double seconds = emulated_operations_ / emulated_operations_a_second;
    if (seconds < patience_in_seconds) return;
    complain(
        text("This will be long: emulating {:.3g} GFLOP on the CPU takes roughly {}. Try a smaller -n, or --dry-run.",
             emulated_operations_ / 1e9,
             seconds < 120    ? text("{:.0f} seconds", seconds)
             : seconds < 7200 ? text("{:.0f} minutes", seconds / 60)
                              : text("{:.0f} hours", seconds / 3600)));
  }

  void compile() { compile_ahead(std::exchange(specializing_, {})); }

  void run(Entry& entry, SeenProblems& seen) {
    Job& job = *entry.job;
    if (entry.skip_if_repeated) seen.drop_from(job);
    for (const Direction direction : job.directions) {
      if (!job.dry_run) show_progress(text("[{}/{}] {} {}", ++started_, steps_, job.name, name_of(direction)));
      try {
        run_job(job, device_of(job), direction, is_timed(job), [&](const Outcome& outcome) { report(entry, outcome); });
      } catch (const Error& error) {
        if (error.kind() == Error::Kind::invalid_argument) return reject(entry, error.what());
        throw Error(error.kind(), text("{}{} {}: {}", place(entry), job.name, name_of(direction), error.what()));
      }
      if (entry.skip_if_repeated) seen.add(job, direction);
    }
  }

  void survey(const Job& job) {
    const Geometry geometry = geometry_of(job.problem);
    const Device& device = device_of(job);
    if (job.compare && device.kind() != Device::Kind::cuda) {
      throw Error(Error::Kind::no_device,
                  text("--compare cudnn needs an NVIDIA GPU, but the device is {}.", device.spelling()));
    }
    if (job.compare && peer_.empty()) peer_ = cudnn_version();
    table_.name_width = std::clamp(job.name.size(), table_.name_width, widest_name);
    table_.timed = table_.timed || is_timed(job);
    table_.compared = table_.compared || job.compare;
    for (const Direction direction : json_ ? std::vector<Direction>{} : job.directions) {
      const std::vector<KernelVerdict> kernels = consider_kernels(job.problem, device, {.direction = direction});
      for (const KernelVerdict& each : kernels) table_.kernel_width = std::max(table_.kernel_width, each.kernel.size());
    }
    if (job.specialize) specializing_.emplace_back(job, &device);
    if (specializing_.size() == most_jobs_compiled_together) compile();
    if (job.dry_run) return;
    steps_ += job.directions.size();
    if (!is_gpu(device))
      emulated_operations_ += operations(job.problem, geometry) * static_cast<double>(job.directions.size());
  }

  const Device& device_of(const Job& job) {
    const auto known = devices_.find(job.device);
    return (known != devices_.end() ? known : devices_.emplace(job.device, device_spelled(job.device)).first)->second;
  }

  bool is_timed(const Job& job) {
    return !job.dry_run && (job.compare || job.time.value_or(!json_ && is_gpu(device_of(job))));
  }

  [[nodiscard]] std::string place(const Entry& entry) const {
    return list_.empty() ? "" : text("{}, line {}: ", list_, entry.line);
  }

  void reject(const Entry& entry, const std::string& sentence) {
    complain(place(entry) + sentence);
    summary_.add_refusal();
    status_ = std::max(status_, ExitStatus::bad_input);
  }

  void report(const Entry& entry, const Outcome& outcome) {
    if (!json_ && std::exchange(shown_device_, &outcome.device) != &outcome.device) {
      print(text("{}: {}{}\n{}\n", outcome.device.spelling(), outcome.device.name(),
                 peer_.empty() ? "" : ", against " + peer_, table_.header()));
    }
    print((json_ ? json_line(outcome) : table_.row(outcome)) + '\n');
    if (csv_.is_open()) write_csv(csv_row(outcome));
    summary_.add(outcome);
    if (outcome.verdict && outcome.failed()) {
      complain(text("{}{} {}, {}: {}", place(entry), outcome.job.name, name_of(outcome.direction), outcome.kernel,
                    outcome.verdict->fault));
      status_ = std::max(status_, ExitStatus::wrong_result);
    }
  }

  void write_csv(const std::string& line) {
    if (!(csv_ << line << '\n' << std::flush))
      refuse("--csv {}: It could not be written: {}.", csv_path_, std::strerror(errno));
  }

  std::string list_;
  bool json_;
  std::string csv_path_;
  std::ofstream csv_;
  std::map<std::string, Device> devices_;
  std::vector<std::pair<Job, const Device*>> specializing_;
  std::vector<bool> may_run_;  // For each entry.
  std::string peer_;
  Table table_;
  const Device* shown_device_ = nullptr;
  Summary summary_;
  std::size_t steps_ = 0, started_ = 0;
  double emulated_operations_ = 0;
  ExitStatus status_ = ExitStatus::success;
};

// Without its own kernels, an emulated GPU would quietly run the portable ones.
Device with_its_kernels(Device device) {
#if defined(PLEAT_EMULATED_DEVICES)
  if (!is_gpu(device) && std::ranges::count(split(PLEAT_EMULATED_DEVICES, ','), device.spelling()) == 0) {
    throw Error(Error::Kind::no_device,
                text("This build has no kernels for {0}. `script/run conv -n 0 --device {0}` adds them, and "
                     "-DPLEAT_EMULATED_TARGETS=all adds every target's.",
                     device.spelling()));
  }
#endif
  return device;
}

}  // namespace

ExitStatus status_of(const Error& error) {
  if (error.kind() == Error::Kind::invalid_argument) return ExitStatus::bad_input;
  return error.kind() == Error::Kind::device_fault ? ExitStatus::wrong_result : ExitStatus::no_device_or_memory;
}

Device device_spelled(std::string_view spelling) {
  try {
    return with_its_kernels(Device(spelling));
  } catch (const Error& error) {
    throw Error(error.kind(), text("--device: {}", error.what()));
  }
}

ExitStatus run_batch(const Entries& entries, const std::string& list, const Flags& flags) {
  Batch batch(list, flags);
  batch.survey(entries);
  batch.run(entries);
  return batch.finish();
}

}  // namespace pleat::driver
