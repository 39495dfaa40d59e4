#include "flags.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "driver/harness/text.hpp"
#include "flag_table.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

constexpr std::span<const Flag> convolution_tables[] = {problem_flags, fusion_flags, running_flags, file_flags,
                                                        miopen_flags};

const Flag* flag_spelled(std::string_view word, FlagTables tables) {
  const bool is_long = word.starts_with("--");
  if (!is_long && (word.size() != 2 || word[0] != '-' || word[1] == 0)) return nullptr;
  const std::string_view name = word.substr(2, word.find('=') - 2);
  for (const std::span<const Flag> table : tables) {
    for (const Flag& flag : table) {
      if (is_long ? flag.name == name : flag.letter == word[1]) return &flag;
    }
  }
  return nullptr;
}

std::string alternatives(std::string_view choices) {
  std::string sentence(choices);
  if (const std::size_t last = sentence.rfind('|'); last != std::string::npos) sentence.replace(last, 1, " or ");
  replace_all(sentence, "|", ", ");
  return sentence;
}

bool has_choices(const Flag& flag) { return flag.value.find('|') != std::string_view::npos || flag.name == "compare"; }

// Each word that is neither a flag nor a flag's value goes to `other`.
template <class Other>
Flags parse(std::span<const std::string> words, FlagTables tables, const Other& other) {
  std::vector<std::pair<const Flag*, Setting>> given;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const Flag* flag = flag_spelled(word, tables);
    if (flag == nullptr) {
      other(word);
      continue;
    }
    const bool is_long = word.size() > 2;
    Setting setting{"", is_long ? text("--{}", flag->name) : text("{} (--{})", word, flag->name)};
    if (const std::size_t equals = word.find('='); equals != std::string::npos) {
      setting.value = word.substr(equals + 1);
      if (flag->value.empty()) refuse("{} takes no value, but was given {}.", setting.origin, quote(setting.value));
    } else if (!flag->value.empty()) {
      if (i + 1 == words.size() || words[i + 1].starts_with("--") || flag_spelled(words[i + 1], tables) != nullptr) {
        refuse("{} needs a value.", setting.origin);
      }
      setting.value = words[++i];
    }
    // Only the last repeat counts, so only it is checked.
    std::erase_if(given, [&](const auto& earlier) { return earlier.first == flag; });
    given.emplace_back(flag, std::move(setting));
  }
  Flags flags;
  for (auto& [flag, setting] : given) flags.set(flag->name, checked(*flag, std::move(setting)));
  return flags;
}

}  // namespace

bool is_choice_of(const Flag& flag, std::string_view value) {
  const std::string choices = lower_case(flag.value);
  return has_choices(flag) && std::ranges::count(split(choices, '|'), lower_case(value)) > 0;
}

Setting checked(const Flag& flag, Setting setting) {
  if (flag.value == "N" && !whole_number(setting.value)) {
    refuse("{} is {}, but must be a whole number that fits in 64 bits.", setting.origin, quote(setting.value));
  }
  if (has_choices(flag)) {
    if (!is_choice_of(flag, setting.value)) {
      refuse("{} is {}, but must be {}.", setting.origin, quote(setting.value), alternatives(flag.value));
    }
    setting.value = lower_case(setting.value);
  }
  return setting;
}

Flags::Flags(std::span<const std::string> words, std::string* operand) : Flags(words, convolution_tables, operand) {}

Flags::Flags(std::span<const std::string> words, FlagTables tables, std::string* operand)
    : Flags(parse(words, tables, [&](const std::string& word) {
        if (word.size() > 1 && word[0] == '-') refuse("{} is not a flag. `pleat --help` lists them.", quote(word));
        if (operand == nullptr) refuse("{} is a stray word: it is neither a flag nor a flag's value.", quote(word));
        *std::exchange(operand, nullptr) = word;
      })) {}

Flags Flags::take_from(std::vector<std::string>& words, FlagTables tables) {
  const std::vector<std::string> all = std::exchange(words, {});
  return parse(all, tables, [&](const std::string& word) { words.push_back(word); });
}

void Flags::set(std::string_view name, Setting setting) {
  if (name == "layout") {
    for (const char* each : {"in_layout", "fil_layout", "out_layout"}) settings_[each] = setting;
  } else if (name == "math_type") {
    if (setting.value != "-1") settings_["math"] = {setting.value == "0" ? "tf32" : "fp32", setting.origin};
  } else {
    settings_[std::string(name)] = std::move(setting);
  }
}

void Flags::override_with(const Flags& others) {
  for (const auto& [name, setting] : others.settings_) settings_[name] = setting;
}

const Setting* Flags::find(std::string_view name) const {
  const auto found = settings_.find(name);
  return found == settings_.end() ? nullptr : &found->second;
}

std::string Flags::origin(std::string_view name) const {
  const Setting* setting = find(name);
  return setting != nullptr ? setting->origin : text("--{}", name);
}

std::string_view Flags::word(std::string_view name, std::string_view fallback) const {
  const Setting* setting = find(name);
  return setting != nullptr ? setting->value : fallback;
}

std::int64_t Flags::number(std::string_view name, std::int64_t fallback, std::int64_t least, std::int64_t most) const {
  const std::int64_t value = whole_number(word(name)).value_or(fallback);
  if (value < least) refuse("{} is {}, but must be at least {}.", origin(name), value, least);
  if (value > most) refuse("{} is {}, but must be at most {}.", origin(name), value, most);
  return value;
}

const Flag* convolution_flag(std::string_view word) { return flag_spelled(word, convolution_tables); }

bool is_flag(std::string_view word) { return convolution_flag(word) != nullptr; }

bool is_convolution_word(std::string_view word) {
  constexpr std::array stems{"convfp", "convbf", "convint", "convtf"};
  return word == "conv" || std::ranges::any_of(stems, [&](const char* stem) { return word.starts_with(stem); });
}

Flags convolution_command(std::span<const std::string> words) {
  const std::string& base = words.front();
  const char* type = base == "conv"        ? "fp32"
                     : base == "convfp16"  ? "fp16"
                     : base == "convbfp16" ? "bf16"
                     : base == "convint8"  ? "int8"
                     : base == "convfp8"   ? "fp8"
                                           : nullptr;
  if (type == nullptr)
    refuse("{} is not supported: Pleat has conv, convfp16, convbfp16, convint8 and convfp8.", quote(base));
  Flags flags(words.subspan(1));
  if (!flags.has("dtype")) flags.set("dtype", {type, base});
  return flags;
}

}  // namespace pleat::driver
