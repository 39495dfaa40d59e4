#include "log_phrases.hpp"

#include <algorithm>
#include <cctype>

#include "flag_table.hpp"
#include "flags.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }

// Any program's flag, but not a rule, an arrow or a negative number.
bool is_dashed(std::string_view word) {
  const std::size_t name = word.find_first_not_of('-');
  return (name == 1 || name == 2) && (is_letter(word[name]) || is_flag(word));
}

bool awaits_value(std::string_view word) { return is_dashed(word) && word.find('=') == none; }

// What a logger puts before a line, such as a time, `INFO` or `[rank0]:`. A program's name is none of these.
bool is_tag(std::string_view word) {
  return word.ends_with(':') || word.ends_with(']') ||
         std::ranges::none_of(word, [](char c) { return 'a' <= c && c <= 'z'; });
}

// How many words the first flag and its value take, or 0 if they could well be another program's, as `-I include` is.
std::size_t setting_length(std::span<const std::string> words) {
  const Flag* flag = convolution_flag(words.front());
  if (flag == nullptr) return 0;
  if (flag->value.empty() || !awaits_value(words.front()) || words.size() == 1) return 1;
  const bool fits = words.front().size() > 2 || whole_number(words[1]) || is_choice_of(*flag, words[1]);
  return fits ? 2 : 0;
}

}  // namespace

bool names_a_driver(std::string_view word) {
  const std::string program = lower_case(word.substr(word.find_last_of("/\\=") + 1));
  return program == "miopendriver" || program == "miopendriver.exe" || program == "pleat";
}

FoundCommand convolution_in(const Words& words, const std::string& word_above) {
  // The line broke after the flag whose value is `conv`, or inside it.
  const auto is_mode = [](std::string_view word) { return word == "-m" || word == "--mode"; };
  const bool awaits_mode = is_mode(word_above) || (words[0].size() < 6 && is_mode(word_above + words[0]));
  // A lone dash is punctuation, unless the line broke after it.
  const auto starts_flag = [&](const std::string& word) {
    return &word == &words.back() ? word[0] == '-' : is_dashed(word);
  };
  const auto last_flag = std::find_if(words.rbegin(), words.rend(), starts_flag);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!words[i].starts_with('c')) continue;
    const std::span<const std::string> rest = std::span(words).subspan(i);
    const std::string_view before = i > 0 ? std::string_view(words[i - 1]) : "$";
    if (names_a_driver(before)) {
      const bool is_prose = rest.size() > 1 && last_flag - words.rbegin() >= std::ssize(rest);
      const bool is_cut_off = rest.size() == 1 && std::string_view("conv").starts_with(words[i]);
      if ((words[i].starts_with("conv") && !is_prose) || is_cut_off) return {rest, true};
    } else if (is_convolution_word(words[i]) && !awaits_value(before) && !(awaits_mode && words[i] == "conv")) {
      // With no program before it, the word may be prose. It is not if a prompt or the like precedes it, or sizes
      // follow.
      const bool after_prompt = before.find('=') != none || !is_letter(before.back());
      const bool flags_follow = rest.size() == 1 || starts_flag(rest[1]);
      const bool sizes_follow = rest.size() > 1 && is_flag(rest[1]) && (rest.size() == 2 || whole_number(rest[2]));
      if ((after_prompt && flags_follow) || sizes_follow) return {rest};
    }
  }
  return {};
}

bool is_loose_flags(const Phrase& phrase) {
  const auto first = std::ranges::find_if(phrase.words, is_dashed);
  const auto lead = first - phrase.words.begin();
  if (lead > (phrase.redirected ? 1 : 0) && !is_tag(first[-1])) return false;
  std::span<const std::string> rest(first, phrase.words.end());
  // Two settings are proof enough, whatever follows. One is if nothing does.
  const std::size_t length = rest.empty() ? 0 : setting_length(rest);
  if (length == 0) return false;
  rest = rest.subspan(length);
  return rest.empty() ? length == 2 || first->size() > 2 || lead == 0 : setting_length(rest) > 0;
}

bool could_continue(const Words& command, const Phrase& phrase) {
  const Words& words = phrase.words;
  if (is_flag(words[0]) || (is_dashed(words[0]) && std::ranges::any_of(words, is_flag))) return true;
  if (words.size() > 1 && !is_dashed(words[1])) return false;
  // The line broke before a value, or as a terminal breaks it, inside a number or the base word.
  const std::string& last = command.back();
  return awaits_value(last) || (whole_number(last) && whole_number(last + words[0])) ||
         (command.size() == 1 && last == "conv" && is_convolution_word(last + words[0]));
}

}  // namespace pleat::driver
