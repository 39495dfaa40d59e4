#include "csv_words.hpp"

#include <algorithm>
#include <utility>

#include "driver/harness/text.hpp"
#include "flag_table.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

constexpr std::pair<std::string_view, std::string_view> synonyms[] = {
    {"float32", "fp32"},     {"f32", "fp32"},    {"float", "fp32"},        {"float16", "fp16"},
    {"f16", "fp16"},         {"half", "fp16"},   {"bfloat16", "bf16"},     {"bfp16", "bf16"},
    {"i8", "int8"},          {"forward", "fwd"}, {"fprop", "fwd"},         {"bwd_data", "dgrad"},
    {"bwd_weight", "wgrad"}, {"wrw", "wgrad"},   {"channels_last", "nhwc"}};

// As Pleat spells it.
std::string word_in(std::string_view cell) {
  std::string word = folded(cell);
  if (word.starts_with("torch.")) word.erase(0, word.find('.') + 1);
  const auto* synonym = std::ranges::find_if(synonyms, [&](const auto& pair) { return pair.first == word; });
  return synonym == std::end(synonyms) ? word : std::string(synonym->second);
}

// As -F has it.
std::optional<int> mask_in(std::string_view cell) {
  if (word_in(cell) == "all") return 0;
  int mask = 0;
  for (const std::string_view part : split(cell, '+')) {
    const std::string word = word_in(trimmed(part));
    if (word != "fwd" && word != "dgrad" && word != "wgrad") return std::nullopt;
    mask |= word == "fwd" ? 1 : word == "dgrad" ? 2 : 4;
  }
  return mask;
}

const Flag& flag_named(std::string_view name) { return *std::ranges::find(problem_flags, name, &Flag::name); }

bool is_math(std::string_view word) { return is_choice_of(flag_named("math"), word); }

}  // namespace

void set_word(Flags& flags, const Column& column, std::string_view cell) {
  if (column.name == "direction") {
    const std::optional<int> mask = mask_in(cell);
    if (!mask) refuse("Column direction is {}, but must be fwd, dgrad, wgrad, all, or such as fwd+dgrad.", quote(cell));
    return flags.set(column.flag, {std::to_string(*mask), text("Column direction is {}, so -F", quote(cell))});
  }
  const std::string word = word_in(cell);
  // Tables of results give tf32 as a type.
  const Flag& flag = flag_named(column.name == "dtype" && word != "fp32" && is_math(word) ? "math" : column.flag);
  const std::string_view value = is_choice_of(flag, word) ? std::string_view(word) : cell;
  flags.set(flag.name, checked(flag, {std::string(value), text("Column {}", column.name)}));
}

void check_vague_cell(std::string_view title, std::string_view cell) {
  if (cell.empty()) return;
  const std::string word = word_in(cell);
  if (word.starts_with("trans") || word.starts_with("convtrans") || word.starts_with("deconv")) {
    refuse("Column {} is {}, but a CSV list has no transposed problems. Write them as commands.", title, quote(cell));
  }
  const bool is_size = title == "kernel" && word.find_first_not_of("0123456789x×* ") == std::string::npos;
  const char* meant = is_size                                                    ? "filter"
                      : is_choice_of(flag_named("dtype"), word) || is_math(word) ? "dtype"
                      : is_choice_of(flag_named("layout"), word)                 ? "layout"
                      : mask_in(cell).value_or(0) != 0                           ? "direction"
                                                                                 : nullptr;
  if (meant != nullptr) {
    refuse("Column {} is {}, so it looks like another name for {}. Rename it, or delete it.", title, quote(cell),
           meant);
  }
}

}  // namespace pleat::driver
