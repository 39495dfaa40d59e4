#include "shell_words.hpp"

#include <algorithm>
#include <utility>

#include "driver/harness/text.hpp"
#include "plain_text.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

// sh continues a line with a backslash, PowerShell with a backtick, and cmd with a caret.
bool is_continued(std::string_view line) {
  return line.ends_with('\\') || line.ends_with(" ^") || (line.ends_with(" `") && std::ranges::count(line, '`') == 1);
}

// Without a second prompt, or the marks of a quoted mail or of a comment in C.
std::string_view unquoted(std::string_view line) {
  for (;;) {
    line.remove_prefix(std::min(line.find_first_not_of("> \t"), line.size()));
    if (!line.starts_with("// ") && !line.starts_with("* ") && !line.starts_with("+ ")) return line;
    line.remove_prefix(2);
  }
}

// Undoes what a word processor or a chat program does to dashes and quotes.
std::string as_typed(std::string_view line) {
  std::string typed(line);
  if (line.find('\xe2') == none) return typed;
  for (const char* dash : {"\u2010", "\u2011", "\u2013", "\u2212"}) replace_all(typed, dash, "-");
  replace_all(typed, "\u2014", "--");
  for (const char* mark : {"\u2018", "\u2019", "\u201c", "\u201d"}) replace_all(typed, mark, "'");
  return typed;
}

}  // namespace

std::string take_line(std::string_view& all, std::size_t& lines_taken) {
  std::string whole;
  for (bool continued = true; continued && !all.empty(); ++lines_taken) {
    const std::size_t length = std::min(all.find('\n'), all.size());
    std::string_view line = trimmed(unquoted(all.substr(0, length)));
    all.remove_prefix(std::min(length + 1, all.size()));
    if (!whole.empty() && line.starts_with('#')) {
      // Either the whole command is a comment, or these of its flags are.
      if (!whole.starts_with('#')) continue;
      line.remove_prefix(1);
    }
    continued = is_continued(line);
    whole.append(line.substr(0, line.size() - (continued ? 1 : 0))) += ' ';
    if (whole.size() > longest_line + 1) {
      refuse("Line {} continues a line past 64 KiB, which is the most that a line may have.", lines_taken + 1);
    }
  }
  return whole;
}

std::vector<Phrase> phrases_in(std::string_view line) {
  std::vector<Phrase> phrases;
  Phrase phrase;
  std::string word;
  for (const char c : as_typed(line) + ' ') {
    const bool is_flag_letter = word == "-";
    const bool starts_comment = c == '#' && word.empty();
    const bool ends_phrase = (std::string_view("`|;&<>()").find(c) != none || starts_comment) && !is_flag_letter;
    if (c == '>' && word == "2") word.clear();
    if (!ends_phrase && c != ' ' && c != '\t') {
      if (c != '"' && c != '\'' && !(c == '\\' && is_flag_letter)) word += c;
      continue;
    }
    if (!word.empty()) phrase.words.push_back(std::exchange(word, {}));
    if (!ends_phrase) continue;
    phrase.closed = !starts_comment;
    Phrase next{.comment = phrase.comment, .redirected = c == '<' || c == '>'};
    if (!phrase.words.empty()) phrases.push_back(std::move(phrase));
    if (starts_comment) next.comment = phrases.empty() ? Phrase::Comment::whole_line : Phrase::Comment::trailing;
    phrase = std::move(next);
  }
  if (!phrase.words.empty()) phrases.push_back(std::move(phrase));
  return phrases;
}

}  // namespace pleat::driver
