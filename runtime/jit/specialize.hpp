// Compiles a recipe's kernel for one problem, so that every length is a constant.
#pragma once

#include <pleat/runtime/device.hpp>
#include <pleat/tensor_operation/plan/steps.hpp>
#include <string>

namespace pleat::detail {

// C++ as text, which is read inside namespace pleat::detail.
struct Source {
  std::string header{};  // Relative to runtime/. It has the recipe, and includes no standard header.
  std::string recipe{};  // Its type.
  std::string work{};    // A constant expression for its Work, or a braced list.
  int min_blocks = 0;    // Launch bounds: so many blocks must fit a multiprocessor. With 0, the compiler chooses.
};

struct Specialized {
  OwnedLauncher launcher{};  // It launches on the current device, which must be the one that it was made for.
  std::string why_not{};     // A sentence, if there is no launcher.
  std::string warning{};     // About the store.
};

// It takes seconds, unless the code is in the store `db` or already loaded. Threads may call it together.
Specialized specialize(const Device& device, const Source& source, const std::string& db);

}  // namespace pleat::detail
