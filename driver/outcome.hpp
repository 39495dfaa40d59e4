// What came of one kernel on one problem and direction.
#pragma once

#include <optional>
#include <string>

#include "harness/trial.hpp"
#include "input/job.hpp"
#include "peer/peer.hpp"

namespace pleat::driver {

struct Outcome {
  const Job& job;
  const Device& device;
  const Geometry& geometry;
  Direction direction;
  std::string kernel;
  bool chosen = true;  // False for the further kernels of --kernel all.
  std::size_t workspace_bytes = 0;
  Provenance provenance{};
  std::optional<Verdict> verdict{};
  std::optional<double> microseconds{};
  std::optional<PeerTime> peer{};

  [[nodiscard]] bool emulated() const { return device.kind() == Device::Kind::emulator; }
  [[nodiscard]] bool failed() const { return verdict && !verdict->passed(); }

  // Each is empty unless the times that it needs were taken.
  [[nodiscard]] std::optional<double> tflops() const;
  [[nodiscard]] std::optional<double> gbps() const;
  [[nodiscard]] std::optional<double> peer_microseconds() const { return peer ? peer->microseconds : std::nullopt; }
  [[nodiscard]] std::optional<double> speedup() const;
};

// Of any one direction. A multiplication and an addition count as two, and so do those with padding.
double operations(const Convolution& problem, const Geometry& geometry);

}  // namespace pleat::driver
