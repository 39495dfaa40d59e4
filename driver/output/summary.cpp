#include "summary.hpp"

#include <algorithm>
#include <cmath>

#include "driver/harness/text.hpp"

namespace pleat::driver {
namespace {

class GeometricMean {
 public:
  void add(double value) {
    logarithms_ += std::log(value);
    ++count_;
  }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] double value() const { return std::exp(logarithms_ / count_); }

 private:
  double logarithms_ = 0;
  int count_ = 0;
};

}  // namespace

void Summary::add(const Outcome& outcome) {
  ++(!outcome.verdict ? unchecked_ : outcome.failed() ? wrong_ : passed_);
  if (outcome.verdict && outcome.verdict->compared < outcome.verdict->elements) {
    notes_.insert(
        "Sampled: every element was written, but only the corners and a sample, borders included, were compared.");
  }
  if (outcome.peer && !outcome.peer->note.empty()) notes_.insert(outcome.peer->note);
  if (outcome.microseconds && outcome.emulated())
    notes_.insert("Emulated times are this CPU's, and say nothing of a GPU's.");

  const double work = operations(outcome.job.problem, outcome.geometry);
  const double time = outcome.microseconds.value_or(0);
  const bool timed = time > 0 && work > 0 && !outcome.emulated();
  if (outcome.chosen) chosen_was_timed_ = timed;
  if (!timed || !chosen_was_timed_) return;
  std::vector<Times>& times = times_[outcome.direction];
  if (outcome.chosen) times.push_back({work, time, time, outcome.peer_microseconds()});
  times.back().fastest = std::min(times.back().fastest, time);
}

std::string Summary::notes() const {
  std::string lines;
  for (const std::string& note : notes_) lines.append(note) += '\n';
  return lines;
}

std::string Summary::means(const std::vector<Times>& all) {
  GeometricMean time;
  GeometricMean rate;
  GeometricMean speedup;
  GeometricMean headroom;
  for (const Times& times : all) {
    time.add(times.chosen);
    rate.add(times.operations / times.chosen / 1e6);
    headroom.add(times.chosen / times.fastest);
    if (times.peer) speedup.add(*times.peer / times.chosen);
  }
  std::string line = text("geometric mean of {}: {:.1f} us, {:.1f} TFLOP/s", all.size(), time.value(), rate.value());
  if (speedup.count() > 0) line += text(", {:.3f}x cuDNN's speed", speedup.value());
  if (speedup.count() > 0 && speedup.count() < time.count()) line += text(" on the {} that it ran", speedup.count());
  if (headroom.value() > 1) line += text("; the fastest kernels would gain {:.3f}x", headroom.value());
  return line;
}

std::string Summary::totals() const {
  std::string lines = text("{} verified, {} wrong", passed_, wrong_);
  if (unchecked_ > 0) lines += text(", {} not checked", unchecked_);
  if (refused_ > 0) lines += text(", {} refused", refused_);
  lines += ".\n";
  for (const auto& [direction, times] : times_) lines += text("{:<5}  {}.\n", name_of(direction), means(times));
  return lines;
}

}  // namespace pleat::driver
