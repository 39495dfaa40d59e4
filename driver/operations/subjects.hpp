// GEMM, GEMV and elementwise problems for `pleat tune`.
#pragma once

#include <memory>

#include "driver/tune/subject.hpp"
#include "request.hpp"

namespace pleat::driver {

std::unique_ptr<Subject> subject_of(Request request);

}  // namespace pleat::driver
