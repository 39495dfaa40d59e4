#include "moment_check.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "text.hpp"

namespace pleat::driver {
namespace {

using std::int64_t;

// Welford's rule.
struct Running {
  double count = 0;
  double mean = 0;
  double deviations = 0;

  void add(double value) {
    const double step = value - mean;
    mean += step / ++count;
    deviations += step * (value - mean);
  }
};

// Reads many runs at once, since each reading waits for the GPU.
class RunReader {
 public:
  explicit RunReader(const GuardedTensor& result) : result_(result) {}

  void add(Running& running, int64_t first, int64_t count) {
    for (int64_t index = first; index < first + count; ++index) {
      indices_.push_back(index);
      owners_.push_back(&running);
      if (indices_.size() == 1 << 20) finish();
    }
  }

  void finish() {
    if (indices_.empty()) return;
    const std::vector<double> values = result_.read(indices_);
    for (std::size_t i = 0; i < values.size(); ++i) owners_[i]->add(values[i]);
    indices_.clear();
    owners_.clear();
  }

 private:
  const GuardedTensor& result_;
  std::vector<int64_t> indices_;
  std::vector<Running*> owners_;
};

bool is_within(double found, double expected, double margin) {
  return std::isfinite(expected) ? std::abs(found - expected) <= margin : !std::isfinite(found);
}

}  // namespace

TensorGeometry moments_geometry(const Shape& result, const MomentOptions& options) {
  const int64_t images = options.per == Per::image || result[0] == 0 ? result[0] : 1;
  const int64_t sets = options.sets > 0 ? options.sets : result[1];
  return {{images, sets}, {sets, 1}, images * sets, sizeof(float)};
}

std::string find_wrong_moment(const GuardedTensor& result, const Shape& lengths, const MomentOptions& options,
                              const GuardedTensor& means, const GuardedTensor& variances) {
  constexpr int64_t most_elements = 1 << 24;
  constexpr int64_t most_moments = 1 << 12;
  const std::vector<double> found_means = means.read(), found_variances = variances.read();
  const int64_t sets = moments_geometry(lengths, options).lengths[1];
  const int64_t step = std::max(result.size() / most_elements, means.size() / most_moments) | 1;
  std::map<int64_t, Running> expected;
  RunReader reader(result);
  for (int64_t number = means.size() - 1; number >= 0; number -= step) {
    const int64_t run = result.size() / lengths[0] / sets;
    for (int64_t image = 0; image < (options.per == Per::image ? 1 : lengths[0]); ++image)
      reader.add(expected[number], (image * sets + number) * run, run);
  }
  reader.finish();

  for (const auto& [number, running] : expected) {
    // Partial means are rounded to fp32 some dozens of times. A sum of squares would instead lose mean * mean of that.
    const double variance = running.deviations / running.count;
    const double deviation = std::sqrt(variance);
    const double margin = 0x1p-20 * (std::abs(running.mean) + 4 * deviation);
    if (!is_within(found_means[number], running.mean, margin) ||
        !is_within(found_variances[number], variance, margin * (2 * deviation + margin))) {
      return text("Mean and variance ({}, {}) are {:.9g} and {:.9g}, but should be {:.9g} and {:.9g}.", number / sets,
                  number % sets, found_means[number], found_variances[number], running.mean, variance);
    }
  }
  return {};
}

}  // namespace pleat::driver
