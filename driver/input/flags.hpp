// The flags of every command, from a command line, a line of a log or a row of a list.
//
// The grammar is MIOpenDriver's, with flags such as -!, which CLI11 does not take.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pleat::driver {

struct Flag;

// Where two tables have a flag of one spelling, the earlier counts.
using FlagTables = std::span<const std::span<const Flag>>;

struct Setting {
  std::string value;
  std::string origin;  // As a message should name it: "-n (--batchsize)" or "Column n".
};

// Keyed by a flag's long name. Each value has the form that flag_table.hpp asks for, and choices are in lower case.
class Flags {
 public:
  Flags() = default;
  // Words that belong to no flag are refused, but for the first if `operand` is there to take it.
  explicit Flags(std::span<const std::string> words, std::string* operand = nullptr);
  // For a command whose flags are not a convolution's.
  Flags(std::span<const std::string> words, FlagTables tables, std::string* operand = nullptr);
  // Leaves the words that belong to no flag of the tables.
  static Flags take_from(std::vector<std::string>& words, FlagTables tables);

  void set(std::string_view name, Setting setting);
  void override_with(const Flags& others);

  [[nodiscard]] const Setting* find(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  // Where the value came from, or the flag's name if it was not given.
  [[nodiscard]] std::string origin(std::string_view name) const;

  [[nodiscard]] std::string_view word(std::string_view name, std::string_view fallback = {}) const;
  [[nodiscard]] std::int64_t number(std::string_view name, std::int64_t fallback, std::int64_t least = 0,
                                    std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;

 private:
  std::map<std::string, Setting, std::less<>> settings_;
};

// In any letter case. False for a flag that has no list of choices.
bool is_choice_of(const Flag& flag, std::string_view value);
// Refuses a value of the wrong form, and puts a choice in lower case.
Setting checked(const Flag& flag, Setting setting);

// Null unless the word spells one of a convolution's flags.
const Flag* convolution_flag(std::string_view word);
bool is_flag(std::string_view word);

// True for conv, convfp16 and so on, whether Pleat supports the type or not.
bool is_convolution_word(std::string_view word);

// The flags of `convfp16 -n 8 ...`, in which the first word sets the type.
Flags convolution_command(std::span<const std::string> words);

}  // namespace pleat::driver
