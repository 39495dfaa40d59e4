#include "cublas.hpp"

namespace pleat::driver {

std::string cublas_version() {
  throw Error(Error::Kind::no_device, "This driver was built without cuBLAS's headers, so it cannot compare with it.");
}

std::vector<Candidate> cublas_calls(const MatrixProduct& /*product*/) { return {}; }
std::vector<Candidate> cublas_calls(const MatrixVectorProduct& /*product*/) { return {}; }

}  // namespace pleat::driver
