#include "cudnn.hpp"

namespace pleat::driver {

std::string cudnn_version() {
  throw Error(Error::Kind::no_device, "--compare cudnn needs a build that found CUDA and the headers of cuDNN 9.");
}

std::vector<Candidate> cudnn_engines(const Convolution&, Direction) {
  throw Error(Error::Kind::no_device, "This build has no cuDNN.");
}

}  // namespace pleat::driver
