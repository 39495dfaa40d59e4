// Finds convolution commands in logs, shell scripts and Markdown.
#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "driver/harness/text.hpp"
#include "flag_table.hpp"
#include "plain_text.hpp"
#include "problem_list.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

constexpr std::size_t none = std::string_view::npos;
using Words = std::vector<std::string>;

// sh continues a line with a backslash, and PowerShell with a backtick.
bool is_continued(std::string_view line) {
  return line.ends_with('\\') || (line.ends_with(" `") && std::ranges::count(line, '`') == 1);
}

// Takes a line and its continuations from the text, and counts them.
std::string take_line(std::string_view& all, std::size_t& lines_taken) {
  std::string whole;
  for (bool continued = true; continued && !all.empty(); ++lines_taken) {
    const std::size_t length = std::min(all.find('\n'), all.size());
    std::string_view line = trimmed(all.substr(0, length));
    all.remove_prefix(std::min(length + 1, all.size()));
    if (!whole.empty() && line.starts_with("> ")) line.remove_prefix(2);  // A shell's second prompt.
    continued = is_continued(line);
    whole.append(line.substr(0, line.size() - (continued ? 1 : 0))) += ' ';
    if (whole.size() > longest_line + 1) {
      refuse("Line {} continues a line past 64 KiB, which is the most that a line may have.", lines_taken + 1);
    }
  }
  return whole;
}

// Splits a line where a shell would end a command, and at backticks. Quotes and escapes are dropped.
std::vector<Words> commands_in(std::string_view line) {
  std::vector<Words> commands(1);
  std::string word;
  for (const char c : line) {
    const bool is_flag_letter = word == "-";
    const bool ends_command =
        (std::string_view("`|;&<>()").find(c) != none || (c == '#' && word.empty())) && !is_flag_letter;
    if (c == '>' && word == "2") word.clear();
    if (ends_command || c == ' ' || c == '\t') {
      if (!word.empty()) commands.back().push_back(std::exchange(word, {}));
      if (ends_command && !commands.back().empty()) commands.emplace_back();
    } else if (c != '"' && c != '\'' && !(c == '\\' && is_flag_letter)) {
      word += c;
    }
  }
  return commands;
}

bool names_a_driver(std::string_view word) {
  const std::string program = lower_case(word.substr(word.find_last_of("/\\=") + 1));
  return program == "miopendriver" || program == "miopendriver.exe" || program == "pleat";
}

// From the base word on, or empty if these words are prose or another operation's command.
std::span<const std::string> convolution_in(const Words& words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::span<const std::string> rest = std::span(words).subspan(i);
    if (i > 0 && names_a_driver(words[i - 1])) {
      const bool is_prose =
          rest.size() > 1 && std::ranges::none_of(rest, [](const auto& word) { return word[0] == '-'; });
      if (words[i].starts_with("conv") && !is_prose) return rest;
    } else if (is_convolution_word(words[i]) && rest.size() > 1 && rest[1].size() > 1 && rest[1][0] == '-') {
      // With no program before it, the word may be prose. It is not if a prompt or the like precedes it, or sizes
      // follow.
      const bool starts_command = i == 0 || words[i - 1].find('=') != none ||
                                  std::isalpha(static_cast<unsigned char>(words[i - 1].back())) == 0;
      if (starts_command || (rest.size() > 2 && is_flag(rest[1]) && whole_number(rest[2]))) return rest;
    }
  }
  return {};
}

std::string warn_of_logger(const Flags& flags) {
  if (flags.word("mode") != "trans") return {};
  const bool grouped = whole_number(flags.word("group_count")).value_or(1) > 1;
  const bool has_output_pad =
      flags.has("trans_output_pad_d") || flags.has("trans_output_pad_h") || flags.has("trans_output_pad_w");
  if (grouped) {
    return "MIOpen's logger prints -k for one group of a grouped transposed problem, and omits output padding. "
           "Pleat reads -k as all groups' channels, so this may not be the problem that ran.";
  }
  return has_output_pad ? "" : "MIOpen's logger omits a transposed problem's output padding. Pleat takes it to be 0.";
}

// What two spellings of one problem and direction share.
Shape identity(const Job& job, Direction direction) {
  const Convolution& problem = job.problem;
  Shape all{problem.batch, problem.in_channels, problem.out_channels, problem.groups};
  const auto add = [&](auto... parts) { (all.push_back(static_cast<std::int64_t>(parts)), ...); };
  add(direction, job.bias && direction != Direction::data_gradient, problem.transposed, problem.type, problem.math,
      problem.input.layout, problem.filter.layout, problem.output.layout);
  for (const Axis& axis : problem.axes) {
    add(axis.input, axis.filter, axis.stride, axis.dilation, axis.pad_left, axis.pad_right, axis.output_pad);
  }
  return all;
}

Entry entry_from(std::span<const std::string> command, std::size_t line, const Flags& overrides) {
  Entry entry{line};
  try {
    Flags flags = convolution_command(command);
    // A log may come from anyone, so it does not get to read or write files.
    for (const Flag& flag : file_flags) {
      if (flags.has(flag.name)) refuse("{} names a file, which a log's line may not do.", flags.origin(flag.name));
    }
    if (flags.has("db")) refuse("--db names a folder, which a log's line may not do.");
    flags.override_with(overrides);
    entry.warning = warn_of_logger(flags);
    entry.job = job_from(flags);
  } catch (const Error& error) {
    entry.error = error.what();
  }
  return entry;
}

}  // namespace

std::vector<Entry> read_miopen_log(std::string_view all, const Flags& overrides) {
  std::vector<Entry> entries;
  std::set<Shape> seen;
  for (std::size_t lines_taken = 0; !all.empty();) {
    const std::size_t number = lines_taken + 1;
    const std::string line = take_line(all, lines_taken);
    if (line.find("conv") == none) continue;
    for (const Words& words : commands_in(line)) {
      const auto command = convolution_in(words);
      // Text that only mentions `MIOpenDriver conv`, or asks for its help, poses no problem.
      const bool mention = command.size() == 1 && line.find('`') != none;
      const bool help = command.size() == 2 && (command[1] == "--help" || command[1] == "-h");
      if (command.empty() || mention || help) continue;
      Entry entry = entry_from(command, number, overrides);
      if (auto& job = entry.job) {
        std::erase_if(job->directions,
                      [&](Direction direction) { return !seen.insert(identity(*job, direction)).second; });
        if (job->directions.empty()) continue;
      }
      entries.push_back(std::move(entry));
    }
  }
  return entries;
}

}  // namespace pleat::driver
