// A kernel that lacks only its pointers.
#pragma once

#include <memory>

#include "recipe.hpp"

namespace pleat::detail {

class Launcher {
 public:
  virtual ~Launcher() = default;
  // Threads may call it together.
  virtual void launch(const Pointers& pointers, void* stream) const = 0;
};

using OwnedLauncher = std::unique_ptr<const Launcher>;

}  // namespace pleat::detail
