// What came of one kernel on a GEMM, a GEMV or an elementwise problem, for people and as JSON.
#pragma once

#include "request.hpp"

namespace pleat::driver {

struct Report {
  const Request& request;
  const Runnable& plan;
  std::optional<Verdict> verdict{};
  std::optional<double> microseconds{};
  std::optional<PeerTime> peer{};

  [[nodiscard]] bool failed() const { return verdict && !verdict->passed(); }

  [[nodiscard]] std::string line() const;
  [[nodiscard]] std::string json_line() const;
};

}  // namespace pleat::driver
