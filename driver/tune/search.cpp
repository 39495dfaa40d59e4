#include "search.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>
#include <set>
#include <tuple>

#include "ledger.hpp"
#include "runtime/tuning/lookup.hpp"
#include "workshop.hpp"

namespace pleat::driver {
namespace {

using detail::Attempt;
using detail::Configuration;
using Clock = std::chrono::steady_clock;

constexpr std::size_t usual_specialized_candidates = 8;

struct Entrant {
  Configuration configuration;
  std::future<std::unique_ptr<Contender>> contender{};
};

// Members die last to first, so contenders go before their subject.
struct Contest {
  std::unique_ptr<Subject> subject;
  Ledger ledger;
  std::vector<Entrant> entrants{};
  std::size_t resumed = 0;
};

// What a plan would run today goes first, so that a search cut short is never a step back. Specialised kernels follow
// the built-in one that is known to be the fastest.
void put_records_first(std::vector<Configuration>& candidates, const Subject& subject) {
  const auto record = [&](bool specialized, const auto& matches) {
    detail::Key key = subject.key;
    key.specialized = specialized;
    Provenance ignored;
    const auto judge = [&](const Configuration& found, const detail::Key&) {
      const bool known = std::ranges::any_of(candidates, [&](const auto& each) { return matches(each, found); });
      return known ? detail::Suitability::usable : detail::Suitability::unsuited;
    };
    const auto found = detail::find_record(subject.device, {&key, 1}, subject.db, judge, ignored);
    if (found) std::ranges::stable_partition(candidates, [&](const auto& each) { return matches(each, *found); });
  };
  if (subject.key.specialized) {
    record(false, [](const Configuration& a, const Configuration& b) { return a.kernel == b.kernel; });
    record(false, [](const Configuration& a, const Configuration& b) {
      return a.kernel == b.kernel && a.splits == b.splits && a.tile_rows == b.tile_rows;
    });
    record(false, std::equal_to());
  }
  record(subject.key.specialized, std::equal_to());
}

Contest contest_of(std::unique_ptr<Subject> subject, const SearchOptions& options) {
  std::vector<Configuration> candidates = subject->candidates();
  Ledger ledger(subject->db, detail::hardware_of(subject->device), subject->key, candidates);
  if (subject->has_real_times() && !options.restart) ledger.load();

  put_records_first(candidates, *subject);
  const std::size_t usual = subject->key.specialized ? usual_specialized_candidates : candidates.size();
  candidates.resize(std::min(candidates.size(), options.candidates.value_or(usual)));
  Contest contest{std::move(subject), std::move(ledger)};
  for (const Configuration& candidate : candidates) {
    if (contest.ledger.settles(candidate)) {
      ++contest.resumed;
    } else {
      contest.entrants.push_back({candidate});
    }
  }
  return contest;
}

class Search {
 public:
  Search(const SearchOptions& options, SearchListener& listener)
      : options_(options),
        listener_(listener),
        deadline_(Clock::now() +
                  std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(options.budget_seconds))) {}

  void run(std::vector<std::unique_ptr<Subject>> subjects) {
    std::vector<Contest> contests;
    std::set<std::tuple<std::string, detail::Hardware, detail::Key>> seen;
    for (auto& subject : subjects) {
      if (!seen.emplace(subject->db, detail::hardware_of(subject->device), subject->key).second) continue;
      contests.push_back(contest_of(std::move(subject), options_));
    }

    std::vector<std::function<void()>> jobs;
    for (Contest& contest : contests) {
      for (Entrant& entrant : contest.entrants) jobs.push_back(job_that_prepares(*contest.subject, entrant));
    }
    all_ = jobs.size();
    const Workshop workshop(std::move(jobs), options_.threads);
    for (Contest& contest : contests) run(contest);
  }

 private:
  static std::function<void()> job_that_prepares(Subject& subject, Entrant& entrant) {
    const auto task = std::make_shared<std::packaged_task<std::unique_ptr<Contender>()>>(
        [&subject, &entrant] { return subject.prepare(entrant.configuration); });
    entrant.contender = task->get_future();
    return [task] { (*task)(); };
  }

  void run(Contest& contest) {
    SearchResult result{.resumed = contest.resumed, .left = contest.entrants.size()};
    for (Entrant& entrant : contest.entrants) {
      if (!await(*contest.subject, entrant)) break;
      attempt(contest, entrant);
      ++result.tried;
      --result.left;
      ++done_;
    }
    // Its record may be missing or stale, though its search is done.
    if (result.tried == 0) save(contest);
    const Attempt* best = contest.ledger.best();
    if (best != nullptr && contest.subject->has_real_times()) result.best = *best;
    listener_.finished(*contest.subject, result);
    // That frees its buffers. With candidates left, a thread may still be preparing one.
    if (result.left == 0) contest.subject.reset();
  }

  // False if the time is up.
  bool await(const Subject& subject, const Entrant& entrant) {
    while (Clock::now() < deadline_) {
      listener_.progress(subject, done_, all_);
      const auto until = std::min(deadline_, Clock::now() + std::chrono::milliseconds(250));
      if (entrant.contender.wait_until(until) == std::future_status::ready) return true;
    }
    return false;
  }

  void attempt(Contest& contest, Entrant& entrant) {
    const Subject& subject = *contest.subject;
    Attempt attempt{entrant.configuration};
    std::unique_ptr<Contender> contender;
    try {
      contender = entrant.contender.get();
    } catch (const Error& error) {
      // It is not saved, since a later run may have the compiler or the memory that this one lacks.
      attempt.fault = error.what();
      return listener_.attempted(subject, attempt, false);
    }

    for (const std::string& warning : contender->warnings()) listener_.warning(warning);

    std::exception_ptr fatal;
    try {
      // To the store's precision, so that a resumed search sees the same winner.
      if (subject.has_real_times()) attempt.microseconds = std::round(contender->time() * 100) / 100;
      if (!subject.has_real_times() || contest.ledger.would_win(attempt.microseconds)) {
        attempt.fault = contender->verify();
        attempt.verified = attempt.fault.empty();
      }
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::device_fault) throw;
      attempt.fault = error.what();
      // A GPU is of no use after a fault.
      if (subject.has_real_times()) fatal = std::current_exception();
    }
    if (!attempt.fault.empty()) attempt.microseconds = 0;
    contest.ledger.add(attempt);
    save(contest);
    listener_.attempted(subject, attempt, !attempt.fault.empty());
    if (fatal) std::rethrow_exception(fatal);
  }

  void save(Contest& contest) {
    if (!contest.subject->has_real_times()) return;
    // Another tuner may be at work on the same key.
    if (!options_.restart) contest.ledger.load();
    contest.ledger.save();
    if (!contest.ledger.warning().empty()) listener_.warning(contest.ledger.warning());
  }

  const SearchOptions& options_;
  SearchListener& listener_;
  Clock::time_point deadline_;
  std::size_t done_ = 0;
  std::size_t all_ = 0;
};

}  // namespace

void run_search(std::vector<std::unique_ptr<Subject>> subjects, const SearchOptions& options,
                SearchListener& listener) {
  Search(options, listener).run(std::move(subjects));
}

}  // namespace pleat::driver
