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

// Of a sample of the result's sets of channels. Calls add(number of the set's moment, index, value) for each element.
// It reads many at once, since each reading waits for the GPU.
template <class Add>
void read_sets(const GuardedTensor& result, const Shape& lengths, const MomentOptions& options, const Add& add) {
  constexpr int64_t most_elements = 1 << 24;
  constexpr int64_t most_moments = 1 << 12;
  const TensorGeometry moments = moments_geometry(lengths, options);
  const int64_t sets = moments.lengths[1];
  std::vector<int64_t> indices, numbers;
  const auto finish = [&] {
    if (indices.empty()) return;
    const std::vector<double> values = result.read(indices);
    for (std::size_t i = 0; i < values.size(); ++i) add(numbers[i], indices[i], values[i]);
    indices.clear();
    numbers.clear();
  };
  const int64_t step = std::max(result.size() / most_elements, moments.span / most_moments) | 1;
  for (int64_t number = moments.span - 1; number >= 0; number -= step) {
    const int64_t run = result.size() / lengths[0] / sets;
    for (int64_t image = 0; image < (options.per == Per::image ? 1 : lengths[0]); ++image) {
      for (int64_t i = 0; i < run; ++i) {
        indices.push_back((image * sets + number) * run + i);
        numbers.push_back(number);
        if (indices.size() == 1 << 20) finish();
      }
    }
  }
  finish();
}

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
  const std::vector<double> found_means = means.read(), found_variances = variances.read();
  const int64_t sets = moments_geometry(lengths, options).lengths[1];
  std::map<int64_t, Running> expected;
  read_sets(result, lengths, options,
            [&](int64_t number, int64_t /*index*/, double value) { expected[number].add(value); });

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

std::string find_wrong_norm_mean(const GuardedTensor& result, const Shape& lengths, Per per,
                                 const reference::Source& input, const GuardedTensor& means) {
  const std::vector<double> found = means.read();
  const int64_t channels = lengths[1];
  std::map<int64_t, Running> expected;
  std::map<int64_t, Running> sizes;
  read_sets(result, lengths, {per}, [&](int64_t number, int64_t index, double gradient) {
    for (const int which : {0, 1}) {
      const int64_t place = number + (number / channels + which) * channels;
      const double term = which == 0 ? gradient : gradient * input[index];
      expected[place].add(term);
      sizes[place].add(std::abs(term));
    }
  });

  for (const auto& [place, running] : expected) {
    if (!is_within(found[place], running.mean, 0x1p-19 * sizes[place].mean)) {
      return text("The norm's mean ({}, {}, {}) is {:.9g}, but should be {:.9g}.", place / channels / 2,
                  place / channels % 2, place % channels, found[place], running.mean);
    }
  }
  return {};
}

}  // namespace pleat::driver
