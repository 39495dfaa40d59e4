#include "ledger.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

namespace pleat::driver {

using detail::Attempt;
using detail::Configuration;
using Shelf = detail::Store::Shelf;

Ledger::Ledger(const std::string& db, const detail::Hardware& hardware, const detail::Key& key,
               std::vector<Configuration> candidates)
    : store_(db), label_(label_of(hardware, key)), candidates_(std::move(candidates)) {}

void Ledger::load() {
  // A record is an attempt too, and may have outlived its search.
  for (const Shelf shelf : {Shelf::records, Shelf::searches}) {
    const detail::Store::File file = store_.read(shelf, label_);
    if (warning_.empty()) warning_ = file.warning;
    std::istringstream lines(file.body.value_or(""));
    for (std::string line; std::getline(lines, line);) {
      const auto attempt = detail::parse_attempt(line);
      if (attempt && find(attempt->configuration) == nullptr) attempts_.push_back(*attempt);
    }
  }
}

void Ledger::add(const Attempt& attempt) {
  std::erase_if(attempts_, [&](const Attempt& old) { return old.configuration == attempt.configuration; });
  attempts_.push_back(attempt);
}

void Ledger::save() {
  if (const Attempt* record = best()) write(Shelf::records, to_json(*record));
  std::string lines;
  for (const Attempt& attempt : attempts_) lines += to_json(attempt);
  if (!lines.empty()) write(Shelf::searches, lines);
}

void Ledger::write(Shelf shelf, const std::string& body) {
  if (store_.read(shelf, label_).body == body) return;
  const std::string warning = store_.write(shelf, label_, body);
  if (warning_.empty()) warning_ = warning;
}

const Attempt* Ledger::best() const {
  const Attempt* fastest = nullptr;
  for (const Attempt& attempt : attempts_) {
    if (!attempt.verified || (fastest != nullptr && fastest->microseconds <= attempt.microseconds)) continue;
    if (std::ranges::count(candidates_, attempt.configuration) > 0) fastest = &attempt;
  }
  return fastest;
}

bool Ledger::would_win(double microseconds) const {
  const Attempt* record = best();
  return record == nullptr || microseconds < record->microseconds;
}

bool Ledger::settles(const Configuration& configuration) const {
  const Attempt* attempt = find(configuration);
  return attempt != nullptr && (!attempt->fault.empty() || !would_win(attempt->microseconds));
}

const Attempt* Ledger::find(const Configuration& configuration) const {
  const auto found = std::ranges::find(attempts_, configuration, &Attempt::configuration);
  return found != attempts_.end() ? &*found : nullptr;
}

}  // namespace pleat::driver
