#include "report.hpp"

#include <algorithm>

#include "driver/harness/text.hpp"
#include "driver/input/strings.hpp"
#include "driver/output/console.hpp"
#include "driver/output/formats.hpp"
#include "driver/output/provenance.hpp"

namespace pleat::driver {
namespace {

std::string describe(const detail::Configuration& configuration) {
  std::string words = configuration.kernel;
  const auto add = [&](const std::string& more) { words += words.empty() ? more : ", " + more; };
  const auto& [m, n, k] = configuration.tile;
  if (m > 0) add(text("tile {}x{}x{}", m, n, k));
  if (configuration.splits > 1) add(text("{} splits", configuration.splits));
  if (configuration.threads > 0) add(text("{} threads", configuration.threads));
  if (m == 0 && configuration.vector_bytes > 0) add(text("{}-byte vectors", configuration.vector_bytes));
  return words;
}

}  // namespace

double TuneReport::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void TuneReport::progress(const Subject& subject, std::size_t done, std::size_t all) {
  show_progress(text("{} {:.0f} of {:g} s  {}", progress_bar(done, all), seconds(), budget_seconds_, subject.name));
}

void TuneReport::attempted(const Subject& subject, const detail::Attempt& attempt, bool wrong) {
  if (json_) print(json_line(subject, attempt) + '\n');
  if (wrong) {
    ++wrong_;
    complain(text("{}, {}: {}", subject.name, describe(attempt.configuration), attempt.fault));
  } else if (!attempt.fault.empty() && reasons_.insert(attempt.fault).second) {
    complain(text("{}: A candidate cannot run. {}", subject.name, attempt.fault));
  }
}

void TuneReport::finished(const Subject& subject, const SearchResult& result) {
  ++problems_;
  tried_ += result.tried;
  unfinished_ += result.left > 0 ? 1 : 0;
  emulated_ = emulated_ || !subject.has_real_times();
  if (json_) return print(json_line(subject, result) + '\n');
  if (result.tried + result.resumed == 0 && result.left > 0) return;
  std::string line =
      text("{}, {} {}: {} tried", printable(subject.name), subject.key.type, subject.key.layout, result.tried);
  if (result.resumed > 0) line += text(", {} from an earlier run", result.resumed);
  if (result.left > 0) line += text(", {} left", result.left);
  if (result.best) line += text("; {:.1f} us with {}", result.best->microseconds, describe(result.best->configuration));
  print(line + '\n');
}

void TuneReport::passed_over(std::size_t problems) {
  problems_ += problems;
  unfinished_ += problems;
}

void TuneReport::warning(const std::string& sentence) { warn_about_store(sentence); }

ExitStatus TuneReport::finish() {
  std::string lines =
      text("Problems: {}. Candidates tried: {}, in {:.0f} s. Wrong: {}.\n", problems_, tried_, seconds(), wrong_);
  if (unfinished_ > 0) {
    lines += text("The budget of {:g} s ran out with {} of the problems unfinished. The same command resumes.\n",
                  budget_seconds_, unfinished_);
  }
  if (emulated_)
    lines += "Emulated candidates are only verified: their times say nothing of a GPU's, so none is stored.\n";
  json_ ? print_aside(lines) : print(lines);
  return wrong_ > 0 ? ExitStatus::wrong_result : ExitStatus::success;
}

}  // namespace pleat::driver
