#include "command.hpp"

#include "driver/harness/text.hpp"

namespace pleat::driver {

ExitStatus tune(std::span<const std::string> /*words*/) { refuse("`pleat tune` is not supported."); }

}  // namespace pleat::driver
