// Tries each subject's candidates, and keeps the fastest that is right.
#pragma once

#include <functional>
#include <optional>

#include "runtime/tuning/record.hpp"
#include "subject.hpp"

namespace pleat::driver {

struct SearchOptions {
  double budget_seconds = 600;              // For all subjects together.
  std::optional<std::size_t> candidates{};  // For each. By default all built-in ones, or 8 specialised ones.
  int threads = 0;                          // That prepare candidates. 0 means one for each core.
  bool restart = false;                     // Forget earlier attempts.
};

struct SearchResult {
  std::optional<detail::Attempt> best{};
  std::size_t tried = 0;    // In this run.
  std::size_t resumed = 0;  // In earlier ones.
  std::size_t left = 0;     // For want of time.
};

class SearchListener {
 public:
  virtual ~SearchListener() = default;
  // Of all subjects' candidates. It is called at least once a second.
  virtual void progress(const Subject& subject, std::size_t done, std::size_t all) = 0;
  // `wrong` tells a candidate with a wrong result from one that could not run.
  virtual void attempted(const Subject& subject, const detail::Attempt& attempt, bool wrong) = 0;
  virtual void finished(const Subject& subject, const SearchResult& result) = 0;
  virtual void warning(const std::string& sentence) = 0;
};

// It saves after each candidate, and skips those that the store has seen. A GPU's fault is saved, then thrown.
void run_search(std::vector<std::unique_ptr<Subject>> subjects, const SearchOptions& options, SearchListener& listener);

}  // namespace pleat::driver
