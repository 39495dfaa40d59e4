// Tells a convolution command, and a piece of one, from prose and from other programs' commands.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "shell_words.hpp"

namespace pleat::driver {

struct FoundCommand {
  std::span<const std::string> words;  // From the base word on. Empty if there is no command.
  bool names_program = false;
};

// `word_above` ended the line above, where it may be a flag whose value starts this one.
FoundCommand convolution_in(const Words& words, const std::string& word_above);

bool names_a_driver(std::string_view word);

// True if the phrase is a convolution's flags with no command, after any tags of a logger.
bool is_loose_flags(const Phrase& phrase);

// True if the phrase would be the rest of the command, were it on the very next line.
bool could_continue(const Words& command, const Phrase& phrase);

}  // namespace pleat::driver
