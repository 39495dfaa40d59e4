// Gathers the convolution commands in logs, shell scripts and Markdown, over as many lines as they take.
#include <algorithm>
#include <utility>

#include "driver/harness/text.hpp"
#include "flag_table.hpp"
#include "log_phrases.hpp"
#include "plain_text.hpp"
#include "problem_list.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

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

struct Command {
  Words words;
  std::size_t line;
  Phrase::Comment comment;
  bool needs_flags;  // Its base word alone is only a mention.
  std::size_t last_line = line;
  std::size_t joined_bytes = 0;
  std::string error{};

  [[nodiscard]] bool poses_problem() const {
    return words.size() == 1 ? !needs_flags : words.size() > 2 || (words[1] != "--help" && words[1] != "-h");
  }

  void join(const Words& more, std::size_t their_line) {
    last_line = their_line;
    for (const std::string& word : more) joined_bytes += word.size() + 1;
    if (joined_bytes <= longest_line) {
      words.insert(words.end(), more.begin(), more.end());
    } else {
      error = "The command goes on past 64 KiB, which is the most that it may have.";
    }
  }
};

Entry entry_from(const Command& command, const Flags& overrides) {
  Entry entry{.line = command.line, .error = command.error, .skip_if_repeated = true};
  if (!entry.error.empty()) return entry;
  try {
    Flags flags = convolution_command(command.words);
    // A log may come from anyone, so it does not get to read or write files.
    for (const Flag& flag : file_flags) {
      if (flags.has(flag.name)) refuse("{} names a file, which a log's line may not do.", flags.origin(flag.name));
    }
    if (flags.has("db")) refuse("--db names a folder, which a log's line may not do.");
    flags.override_with(overrides);
    entry.job = job_from(flags);
    entry.warning = warn_of_logger(flags);
  } catch (const Error& error) {
    entry.error = error.what();
    if (command.last_line > command.line) {
      entry.error += text(" The command was read as going on to line {}.", command.last_line);
    }
  }
  return entry;
}

// A command is held back until the next one starts, since any line before that may prove to be a piece of it.
class Gatherer {
 public:
  Gatherer(const Flags& overrides, const EntryVisitor& visit) : overrides_(overrides), visit_(visit) {}

  void read(const std::string& line, std::size_t number) {
    const std::vector<Phrase> phrases = phrases_in(line);
    const bool has_backtick = line.find('`') != std::string::npos;
    for (const Phrase& phrase : phrases) read(phrase, number, has_backtick);
    after_blank_ = phrases.empty();
  }

  void finish() {
    if (command_ && command_->poses_problem()) visit_(entry_from(*command_, overrides_));
    command_.reset();
  }

 private:
  // Whose flags a phrase would be, if it came next.
  enum class Owner { nobody, command, other_program };

  void read(const Phrase& phrase, std::size_t line, bool has_backtick) {
    const FoundCommand found = convolution_in(phrase.words, last_word_);
    // A comment is no part of a command, unless the command is in a comment too.
    const bool is_remark =
        phrase.comment == Phrase::Comment::trailing ||
        (phrase.comment == Phrase::Comment::whole_line && command_ && command_->comment != phrase.comment);
    if (is_remark && found.words.size() < 2 && !found.names_program) return;
    if (found.words.empty()) {
      read_other(phrase, line);
    } else {
      finish();
      command_ = {Words(found.words.begin(), found.words.end()), line, phrase.comment,
                  !found.names_program || has_backtick};
      owner_ = Owner::command;
    }
    last_word_ = phrase.closed ? "" : phrase.words.back();
    if (phrase.closed) owner_ = Owner::nobody;
  }

  void read_other(const Phrase& phrase, std::size_t line) {
    const bool loose = is_loose_flags(phrase);
    if (std::ranges::any_of(phrase.words, names_a_driver) && std::ranges::any_of(phrase.words, is_flag) && !loose) {
      finish();
      owner_ = Owner::other_program;
    } else if (owner_ == Owner::command && (loose || (is_next_line() && could_continue(command_->words, phrase)))) {
      command_->join(phrase.words, line);
    } else if (!loose) {
      const auto is_of_command = [](const std::string& word) { return is_flag(word) || names_a_driver(word); };
      owner_ = std::ranges::any_of(phrase.words, is_of_command) ? Owner::other_program : Owner::nobody;
    } else if (owner_ == Owner::nobody && command_ && command_->error.empty()) {
      command_->error = text(
          "The flags on line {} may be the rest of this command, but other text lies between. Join them, or delete "
          "them.",
          line);
    }
  }

  [[nodiscard]] bool is_next_line() const { return !after_blank_ || is_flag(last_word_); }

  const Flags& overrides_;
  const EntryVisitor& visit_;
  std::optional<Command> command_;
  Owner owner_ = Owner::nobody;
  std::string last_word_;
  bool after_blank_ = false;
};

}  // namespace

void read_miopen_log(std::string_view all, const Flags& overrides, const EntryVisitor& visit) {
  Gatherer gatherer(overrides, visit);
  for (std::size_t lines_taken = 0; !all.empty();) {
    const std::size_t number = lines_taken + 1;
    gatherer.read(take_line(all, lines_taken), number);
  }
  gatherer.finish();
}

}  // namespace pleat::driver
