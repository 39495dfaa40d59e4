// Prints a search as it goes.
#pragma once

#include <chrono>
#include <set>

#include "driver/batch.hpp"
#include "search.hpp"

namespace pleat::driver {

class TuneReport final : public SearchListener {
 public:
  TuneReport(bool json, double budget_seconds) : json_(json), budget_seconds_(budget_seconds) {}

  void progress(const Subject& subject, std::size_t done, std::size_t all) override;
  void attempted(const Subject& subject, const detail::Attempt& attempt, bool wrong) override;
  void finished(const Subject& subject, const SearchResult& result) override;
  void warning(const std::string& sentence) override;

  // For problems that the budget left no time to plan.
  void passed_over(std::size_t problems);
  // Prints the totals.
  ExitStatus finish();

  [[nodiscard]] double seconds() const;

 private:
  bool json_;
  double budget_seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::set<std::string> reasons_;  // Why candidates could not run.
  std::size_t problems_ = 0, unfinished_ = 0, tried_ = 0, wrong_ = 0;
  bool emulated_ = false;
};

}  // namespace pleat::driver
