#include "command.hpp"

#include "driver/harness/text.hpp"

namespace pleat::driver {

ExitStatus run_operation(std::span<const std::string> words) { refuse("`pleat {}` is not supported.", words.front()); }

std::string operations_help() { return {}; }

}  // namespace pleat::driver
