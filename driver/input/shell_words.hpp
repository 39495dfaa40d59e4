// Splits pasted text into words and phrases, roughly as a shell would, whatever they mean.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace pleat::driver {

using Words = std::vector<std::string>;

// The words between two places where a shell would end a command. A backtick is such a place too.
struct Phrase {
  enum class Comment { none, whole_line, trailing };

  Words words{};  // Never empty. Quotes and escapes are dropped.
  Comment comment = Comment::none;
  bool redirected = false;  // Its first word follows < or >.
  bool closed = false;      // A pipe or the like ends it, and not the line or a comment.
};

// Takes from the text a line and those that \, ` or ^ continue it with, and counts them.
std::string take_line(std::string_view& all, std::size_t& lines_taken);

// The marks that quote a line, such as > and //, are left out.
std::vector<Phrase> phrases_in(std::string_view line);

}  // namespace pleat::driver
