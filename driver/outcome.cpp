#include "outcome.hpp"

#include <numeric>

namespace pleat::driver {
namespace {

double volume(const Shape& lengths, int first) {
  return std::accumulate(lengths.begin() + first, lengths.end(), 1.0,
                         [](double all, std::int64_t length) { return all * static_cast<double>(length); });
}

double bytes(const TensorGeometry& tensor) { return volume(tensor.lengths, 0) * tensor.element_bytes; }

std::optional<double> ratio(std::optional<double> amount, std::optional<double> microseconds) {
  return amount && microseconds && *microseconds > 0 ? std::optional(*amount / *microseconds) : std::nullopt;
}

}  // namespace

double operations(const Convolution& problem, const Geometry& geometry) {
  double features = volume((problem.transposed ? geometry.input : geometry.output).lengths, 0);
  for (const Axis& axis : problem.axes) features *= problem.transposed ? static_cast<double>(axis.upsample) : 1;
  return 2 * features * volume(geometry.filter.lengths, 1);
}

std::optional<double> Outcome::tflops() const { return ratio(operations(job.problem, geometry) / 1e6, microseconds); }

std::optional<double> Outcome::gbps() const {
  return ratio((bytes(geometry.input) + bytes(geometry.filter) + bytes(geometry.output)) / 1e3, microseconds);
}

std::optional<double> Outcome::speedup() const { return ratio(peer_microseconds(), microseconds); }

}  // namespace pleat::driver
