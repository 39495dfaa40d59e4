// A specialised kernel's machine code, from the store or from the compiler. None of this needs a GPU.
#pragma once

#include <string>

#include "launch_facts.hpp"
#include "specialize.hpp"

namespace pleat::detail {

inline constexpr const char* entry_name = "pleat_specialized";

struct Code {
  std::string bytes{};
  LaunchFacts facts{};
  bool cached = false;
  std::string warning{};  // About the store.
};

std::string text_of(const Source& source);

// Machine code from source text, with no cache.
std::string compile_here(const std::string& architecture, const std::string& text);
// What code_for() calls. The driver sets it once, to compile in other processes.
inline auto* compile_text = compile_here;

// Threads may call it together. Throws Error if there is no compiler, or if it fails.
Code code_for(const std::string& architecture, const Source& source, const std::string& db);

}  // namespace pleat::detail
