// NVRTC's front end holds a lock for the whole process, so threads gain little. The driver therefore compiles each
// kernel in a copy of itself.
#pragma once

#include <string>
#include <string_view>

namespace pleat::driver {

// The copy's command is this word and an architecture. It is not for users.
inline constexpr std::string_view compile_word = "compile-for-parent";

// Sends every later compilation to a copy. Call it before there are other threads.
void compile_in_copies();

// The copy's side: source on standard input, and the code or a complaint on standard output. Returns the exit status.
int compile_for_parent(const std::string& architecture);

}  // namespace pleat::driver
