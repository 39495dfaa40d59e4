#include "command.hpp"

#include <algorithm>
#include <cstdlib>

#include "convolution.hpp"
#include "driver/harness/text.hpp"
#include "driver/input/flag_table.hpp"
#include "driver/input/list_file.hpp"
#include "driver/input/strings.hpp"
#include "driver/operations/command.hpp"
#include "driver/operations/subjects.hpp"
#include "driver/output/console.hpp"
#include "driver/output/provenance.hpp"
#include "report.hpp"
#include "ship.hpp"

namespace pleat::driver {
namespace {

using Words = std::vector<std::string>;
using Subjects = std::vector<std::unique_ptr<Subject>>;

// The rest of the words describe the problem, in the grammar of its own command.
Flags take_tuning_flags(Words& words) {
  Flags flags;
  Words rest;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::size_t equals = word.find('=');
    const std::string origin = word.substr(0, equals);
    const auto* flag =
        std::ranges::find_if(tuning_flags, [&](const Flag& f) { return origin == text("--{}", f.name); });
    if (word == "--json") {
      flags.set("json", {"", word});
    } else if (flag == std::end(tuning_flags)) {
      rest.push_back(word);
    } else if (flag->value.empty()) {
      if (word != origin) refuse("{} takes no value, but was given {}.", origin, quote(word.substr(equals + 1)));
      flags.set(flag->name, {"", origin});
    } else {
      if (word == origin && (i + 1 == words.size() || words[i + 1].starts_with("--")))
        refuse("{} needs a value.", origin);
      flags.set(flag->name, {word == origin ? words[++i] : word.substr(equals + 1), origin});
    }
  }
  words = std::move(rest);
  return flags;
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
  const auto count = [&](const char* name, int most) {
    if (!whole_number(flags.word(name)))
      refuse("--{} is {}, but must be a whole number.", name, quote(flags.word(name)));
    return static_cast<int>(flags.number(name, 0, 1, most));
  };
  if (flags.has("candidates")) options.candidates = count("candidates", 1'000'000);
  if (flags.has("jobs")) options.threads = count("jobs", 1024);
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
  const Device device = device_spelled(job.device);
  for (const Direction direction : job.directions) subjects.push_back(subject_of(job, device, direction));
}

// Bad lines are reported, and the rest are tuned.
ExitStatus add_list(const Words& words, Subjects& subjects) {
  std::string path;
  const Flags flags(words, &path);
  if (path.empty()) refuse("`pleat tune` needs a list, a log or a problem, such as `pleat tune convfp16 -c 64 -k 64`.");
  refuse_what_tuning_decides(flags);
  if (flags.has("device")) device_spelled(flags.word("device"));
  ExitStatus status = ExitStatus::success;
  for (Entry& entry : read_list_file(path, flags)) {
    const std::string place = text("{}, line {}: ", list_name(path), entry.line);
    if (!entry.warning.empty()) complain(text("{}Warning: {}", place, entry.warning));
    try {
      if (entry.job) add_subjects(*entry.job, subjects);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::invalid_argument) throw;
      entry.error = error.what();
    }
    if (entry.error.empty()) continue;
    complain(place + entry.error);
    status = ExitStatus::bad_input;
  }
  return status;
}

}  // namespace

ExitStatus tune(std::span<const std::string> all_words) {
  Words words(all_words.begin(), all_words.end());
  const Flags own = take_tuning_flags(words);
  if (own.has("ship")) return ship_store(words, own);
  const SearchOptions options = options_from(own);

  Subjects subjects;
  ExitStatus status = ExitStatus::success;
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
    status = add_list(words, subjects);
  }

  TuneReport report(own.has("json"), options.budget_seconds);
  run_search(std::move(subjects), options, report);
  return std::max(status, report.finish());
}

}  // namespace pleat::driver
