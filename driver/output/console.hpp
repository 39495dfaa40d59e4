// The two output streams. On a terminal, a line of progress stays below what is printed.
#pragma once

#include <string>
#include <string_view>

namespace pleat::driver {

// Each writes the text at once, with nothing in it that could steer a terminal.
void print(std::string_view lines);
void print_aside(std::string_view lines);

// "pleat: sentence", on standard error.
void complain(std::string_view sentence);

// It lasts until the next call of any of these. Off a terminal it does nothing.
void show_progress(std::string_view line);

// Such as "[#####...............] 5/20".
std::string progress_bar(std::size_t done, std::size_t all);

}  // namespace pleat::driver
