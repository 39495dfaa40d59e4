// The meaning of the flags of gemm, gemv and elementwise.
#pragma once

#include <span>

#include "driver/input/flags.hpp"
#include "task.hpp"

namespace pleat::driver {

struct Request {
  std::string operation;
  Flags flags;
  std::shared_ptr<const Task> task;
  reference::Pattern pattern;
  std::optional<int> launches;
};

// The first word names the operation.
Request request_from(std::span<const std::string> words);

}  // namespace pleat::driver
