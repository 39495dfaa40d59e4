#include "load.hpp"

namespace pleat::detail {

std::shared_ptr<const Launcher> load(const Device& /*device*/, const Code& /*code*/) {
  throw Error(Error::Kind::no_device, "This build has no GPU back end.");
}

}  // namespace pleat::detail
