// What has been tried for one key, kept in the store beside its record.
#pragma once

#include <string>
#include <vector>

#include "runtime/tuning/record.hpp"
#include "runtime/tuning/store.hpp"

namespace pleat::driver {

class Ledger {
 public:
  // Only one of the candidates can win: an attempt at anything else is from another build, or under other limits.
  Ledger(const std::string& db, const detail::Hardware& hardware, const detail::Key& key,
         std::vector<detail::Configuration> candidates);

  // Takes in the store's attempts, but for configurations that it has already.
  void load();
  void add(const detail::Attempt& attempt);
  // Writes the record and the attempts.
  void save();

  // The fastest that was verified, or null.
  [[nodiscard]] const detail::Attempt* best() const;
  [[nodiscard]] bool would_win(double microseconds) const;
  // Whether trying it again could change nothing.
  [[nodiscard]] bool settles(const detail::Configuration& configuration) const;
  [[nodiscard]] const detail::Attempt* find(const detail::Configuration& configuration) const;
  // The first about the store, if any.
  [[nodiscard]] const std::string& warning() const { return warning_; }

 private:
  void write(detail::Store::Shelf shelf, const std::string& body);

  detail::Store store_;
  std::string label_;
  std::vector<detail::Configuration> candidates_;
  std::vector<detail::Attempt> attempts_;
  std::string warning_;
};

}  // namespace pleat::driver
