// The driver's commands. docs/driver.md describes them.
#include <algorithm>
#include <new>

#include "batch.hpp"
#include "explain.hpp"
#include "harness/text.hpp"
#include "input/flag_table.hpp"
#include "input/list_file.hpp"
#include "input/overwriting.hpp"
#include "input/strings.hpp"
#include "operations/command.hpp"
#include "output/console.hpp"
#include "output/formats.hpp"
#include "output/help.hpp"
#include "tune/command.hpp"
#include "tune/compile_apart.hpp"

namespace pleat::driver {
namespace {

using Arguments = std::span<const std::string>;

void refuse_svg(const Flags& flags) {
  if (flags.has("svg")) refuse("--svg draws a problem's views, so only `pleat explain` takes it.");
}

ExitStatus run_one(Arguments words) {
  const Flags flags = convolution_command(words);
  refuse_svg(flags);
  refuse_overwriting(flags);
  const Job job = job_from(flags);
  return run_batch([&](const EntryVisitor& visit) { visit({.job = job}); }, "", flags);
}

ExitStatus explain_one(Arguments words) {
  const std::string first = words.empty() ? "" : words.front();
  if (is_convolution_word(first)) {
    explain_job(convolution_command(words));
  } else if (is_operation_word(first)) {
    explain_operation(words);
  } else {
    refuse("`pleat explain` needs a problem, such as `pleat explain convfp16 -c 64 -k 64`.");
  }
  return ExitStatus::success;
}

ExitStatus run_list(Arguments words) {
  std::string path;
  const Flags flags(words, &path);
  if (path.empty()) refuse("`pleat run` needs a CSV list or a MIOpen log, or - for standard input.");
  refuse_svg(flags);
  for (const Flag& flag : file_flags) {
    if (flag.name != "csv" && flags.has(flag.name)) {
      refuse("{} names one problem's data, so `pleat run` does not take it.", flags.origin(flag.name));
    }
  }
  refuse_overwriting(flags, path);
  if (flags.has("device")) device_spelled(flags.word("device"));  // One error is enough, however long the list.
  return run_batch(read_list_file(path, flags), list_name(path), flags);
}

ExitStatus list_devices(Arguments words) {
  for (const std::string& word : words) {
    if (word != "--json") refuse("`pleat devices` takes only --json, but was given {}.", quote(word));
  }
  for (const Device& device : Device::all()) print((words.empty() ? table_row(device) : json_line(device)) + '\n');
  return ExitStatus::success;
}

ExitStatus dispatch(Arguments words) {
  if (words.empty()) {
    print_aside(help());
    return ExitStatus::bad_input;
  }
  const std::string& command = words.front();
  if (command == "help" ||
      std::ranges::any_of(words, [](const auto& word) { return word == "--help" || word == "-h"; })) {
    print(help() + operations_help());
    return ExitStatus::success;
  }
  if (command == "--version") {
    print("pleat " PLEAT_VERSION "\n");
    return ExitStatus::success;
  }
  if (command == "run") return run_list(words.subspan(1));
  if (command == "explain") return explain_one(words.subspan(1));
  if (command == "devices") return list_devices(words.subspan(1));
  if (is_convolution_word(command)) return run_one(words);
  if (command == "tune") return tune(words.subspan(1));
  if (is_operation_word(command)) return run_operation(words);
  refuse(
      "{} is not a command: Pleat has conv, convfp16, convbfp16, convint8, convfp8, run, tune, explain, gemm, gemv, "
      "elementwise and devices.",
      quote(command));
}

ExitStatus run_command(Arguments words) {
  try {
    return dispatch(words);
  } catch (const Error& error) {
    complain(error.what());
    return status_of(error);
  } catch (const std::bad_alloc&) {
    complain("The host is out of memory.");
    return ExitStatus::no_device_or_memory;
  } catch (const std::exception& error) {
    complain(error.what());
    return ExitStatus::bad_input;
  }
}

}  // namespace
}  // namespace pleat::driver

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 2 && words[0] == pleat::driver::compile_word) return pleat::driver::compile_for_parent(words[1]);
  pleat::driver::compile_in_copies();
  return static_cast<int>(pleat::driver::run_command(words));
}
