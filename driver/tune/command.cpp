#include "command.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "convolution.hpp"
#include "driver/harness/text.hpp"
#include "driver/input/flag_table.hpp"
#include "driver/input/list_file.hpp"
#include "driver/input/seen_problems.hpp"
#include "driver/input/shell_words.hpp"
#include "driver/input/strings.hpp"
#include "driver/operations/command.hpp"
#include "driver/operations/subjects.hpp"
#include "driver/output/console.hpp"
#include "driver/output/provenance.hpp"
#include "report.hpp"
#include "ship.hpp"

namespace pleat::driver {
namespace {

using Subjects = std::vector<std::unique_ptr<Subject>>;

// The rest of the words describe the problem, in the grammar of its own command.
Flags take_tuning_flags(Words& words) {
  static constexpr Flag json_flag[] = {{0, "json", ""}};
  const std::span<const Flag> tables[] = {tuning_flags, json_flag};
  return Flags::take_from(words, tables);
}

SearchOptions options_from(const Flags& flags) {
  SearchOptions options{.restart = flags.has("restart")};
  if (const Setting* budget = flags.find("budget")) {
    char* end = nullptr;
    options.budget_seconds = std::strtod(budget->value.c_str(), &end);
    if (*end != '\0' || !(options.budget_seconds > 0 && options.budget_seconds <= 1e7)) {
      refuse("--budget is {}, but must be a number of seconds, above 0 and up to 10000000.", quote(budget->value));
    }
  }
  if (flags.has("candidates")) options.candidates = flags.number("candidates", 0, 1, 1'000'000);
  if (flags.has("jobs")) options.threads = static_cast<int>(flags.number("jobs", 0, 1, 1024));
  return options;
}

ExitStatus ship_store(const Words& words, const Flags& own) {
  const bool only_db = words.empty() || (words.size() == 2 && words[0] == "--db") ||
                       (words.size() == 1 && words[0].starts_with("--db="));
  const auto is_other = [&](const Flag& flag) { return flag.name != "ship" && own.has(flag.name); };
  if (!only_db || own.has("json") || std::ranges::any_of(tuning_flags, is_other)) {
    refuse("--ship copies a whole store and tunes nothing, so it takes only --db.");
  }
  const Shipment shipment = ship(std::string(Flags(words).word("db")), std::string(own.word("ship")));
  warn_about_store(shipment.warning);
  for (const auto& [path, changed, records] : shipment.files) {
    print(text("{}: {} of its {} records are new or changed.\n", path, changed, records));
  }
  return ExitStatus::success;
}

void refuse_what_tuning_decides(const Flags& flags) {
  const auto refuse_if = [&](bool given, std::string_view name) {
    if (given)
      refuse("`pleat tune` runs and verifies kernels of its own choice on data of its own, so it does not take {}.",
             flags.origin(name));
  };
  for (const char* name : {"kernel", "compare", "dry-run"}) refuse_if(flags.has(name), name);
  for (const Flag& flag : file_flags) refuse_if(flags.has(flag.name), flag.name);
}

void add_subjects(const Job& job, Subjects& subjects) {
  const auto& [fusion, prologue, moments] = job.fused;
  if (prologue.exists() || moments.per != Per::none) {
    refuse(
        "A prologue and moments have no records of their own, so `pleat tune` does not take --moments, "
        "--joined_channels, --in_norm or --in_activation.");
  }
  const Device device = device_spelled(job.device);
  for (const Direction direction : job.directions) subjects.push_back(subject_of(job, device, direction));
}

void search_in_time_left(Subjects subjects, SearchOptions options, TuneReport& report) {
  options.budget_seconds -= report.seconds();
  run_search(std::move(subjects), options, report);
}

// Bad lines are reported, and the rest are tuned. A long list goes in pieces, so that it need not fit in memory, and
// no piece starts after the budget has run out.
ExitStatus tune_list(const Words& words, const SearchOptions& options, TuneReport& report) {
  constexpr std::size_t piece = 4096;
  std::string path;
  const Flags flags(words, &path);
  if (path.empty()) refuse("`pleat tune` needs a list, a log or a problem, such as `pleat tune convfp16 -c 64 -k 64`.");
  refuse_what_tuning_decides(flags);
  if (flags.has("device")) device_spelled(flags.word("device"));
  ExitStatus status = ExitStatus::success;
  SeenProblems seen;
  Subjects subjects;
  bool out_of_time = false;
  read_list_file(path, flags)([&](Entry entry) {
    if (entry.job) seen.drop_from(*entry.job);
    if (entry.job && entry.job->directions.empty()) return;
    const std::string place = text("{}, line {}: ", list_name(path), entry.line);
    if (!entry.warning.empty()) complain(text("{}Warning: {}", place, entry.warning));
    try {
      if (entry.job) {
        out_of_time ? report.passed_over(entry.job->directions.size()) : add_subjects(*entry.job, subjects);
        for (const Direction direction : entry.job->directions) seen.add(*entry.job, direction);
      }
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::invalid_argument) throw;
      entry.error = error.what();
    }
    if (!entry.error.empty()) {
      complain(place + entry.error);
      status = ExitStatus::bad_input;
    }
    if (subjects.size() < piece) return;
    search_in_time_left(std::exchange(subjects, {}), options, report);
    out_of_time = report.seconds() >= options.budget_seconds;
  });
  search_in_time_left(std::move(subjects), options, report);
  return status;
}

}  // namespace

ExitStatus tune(std::span<const std::string> all_words) {
  Words words(all_words.begin(), all_words.end());
  const Flags own = take_tuning_flags(words);
  if (own.has("ship")) return ship_store(words, own);
  const SearchOptions options = options_from(own);

  TuneReport report(own.has("json"), options.budget_seconds);
  Subjects subjects;
  const std::string first = words.empty() ? "" : words.front();
  if (is_convolution_word(first)) {
    const Flags flags = convolution_command(words);
    refuse_what_tuning_decides(flags);
    add_subjects(job_from(flags), subjects);
  } else if (is_operation_word(first)) {
    Request request = request_from(words);
    refuse_what_tuning_decides(request.flags);
    subjects.push_back(subject_of(std::move(request)));
  } else {
    const ExitStatus status = tune_list(words, options, report);
    return std::max(status, report.finish());
  }
  search_in_time_left(std::move(subjects), options, report);
  return report.finish();
}

}  // namespace pleat::driver
