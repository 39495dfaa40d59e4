// The tuner, on subjects whose times and faults are made up, so that it needs no GPU.
#include "driver/tune/search.hpp"
#include "../refused.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "driver/tune/ship.hpp"
#include "runtime/tuning/lookup.hpp"
#include "support.hpp"

namespace pleat::test {
namespace {

using namespace driver;
using detail::Attempt;
using detail::Configuration;
using testing::ElementsAre;
using testing::IsEmpty;

// A candidate's kernel says how it behaves, and its threads are its microseconds.
class Mock final : public Subject {
 public:
  Mock(const std::string& db, const std::string& problem, std::vector<Configuration> candidates)
      : Subject(problem, Device("cpu"), {"gemv", "fp16", "N", problem}, db), candidates_(std::move(candidates)) {}

  [[nodiscard]] std::vector<Configuration> candidates() const override { return candidates_; }
  [[nodiscard]] bool has_real_times() const override { return real || Subject::has_real_times(); }

  std::unique_ptr<Contender> prepare(const Configuration& configuration) override {
    if (on_prepare) on_prepare();
    if (configuration.kernel == "uncompilable") throw Error(Error::Kind::no_device, "No compiler.");
    return std::make_unique<Runner>(configuration);
  }

  bool real = true;
  std::function<void()> on_prepare;

 private:
  struct Runner final : Contender {
    explicit Runner(Configuration given) : configuration(std::move(given)) {}
    std::string verify() override { return configuration.kernel == "wrong" ? "It is wrong." : ""; }
    double time() override {
      if (configuration.kernel == "faulty") throw Error(Error::Kind::device_fault, "A fault.");
      if (configuration.kernel == "slow") std::this_thread::sleep_for(std::chrono::milliseconds(600));
      return configuration.threads;
    }
    Configuration configuration;
  };

  std::vector<Configuration> candidates_;
};

Configuration taking(int microseconds, const char* kernel = "sound") {
  return {.kernel = kernel, .threads = microseconds};
}

class Tuner : public WithStore, public SearchListener {
 protected:
  void progress(const Subject&, std::size_t done, std::size_t all) override { EXPECT_LT(done, all); }
  void attempted(const Subject&, const Attempt& attempt, bool) override {
    tried.push_back(attempt.configuration.threads);
    if (tried.size() == die_after) std::raise(SIGKILL);
  }
  void finished(const Subject&, const SearchResult& found) override { result = found; }
  void warning(const std::string& sentence) override { warnings.push_back(sentence); }

  void tune(std::unique_ptr<Subject> subject, const SearchOptions& options = {}) {
    tried.clear();
    std::vector<std::unique_ptr<Subject>> subjects;
    subjects.push_back(std::move(subject));
    run_search(std::move(subjects), options, *this);
  }
  void tune(const std::vector<Configuration>& candidates, const SearchOptions& options = {}) {
    tune(std::make_unique<Mock>(db, "a", candidates), options);
  }

  // The time of what a plan would find, or 0.
  int recorded(const std::string& problem = "a") {
    Provenance provenance;
    const detail::Key key{"gemv", "fp16", "N", problem};
    const auto any = [](const Configuration&, const detail::Key&) { return detail::Suitability::usable; };
    return detail::find_record(Device("cpu"), {&key, 1}, db, any, provenance).value_or(Configuration{}).threads;
  }

  std::vector<int> tried;
  std::size_t die_after = 0;
  SearchResult result;
  std::vector<std::string> warnings;
};

TEST_F(Tuner, TheFastestThatIsRightWins) {
  tune({taking(30), taking(5, "wrong"), taking(6, "uncompilable"), taking(20), taking(40)});
  EXPECT_THAT(tried, ElementsAre(30, 5, 6, 20, 40));
  EXPECT_EQ(recorded(), 20);
  EXPECT_EQ(result.best, (Attempt{taking(20), 20, true}));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Tuner, ResumesAfterAKill) {
  const std::vector candidates{taking(30), taking(20), taking(40), taking(10)};
  const int status = status_of(in_child([&] {
    die_after = 3;
    tune(candidates);
    return true;
  }));
  ASSERT_TRUE(WIFSIGNALED(status));
  EXPECT_EQ(recorded(), 20);
  tune(candidates);
  EXPECT_THAT(tried, ElementsAre(10));
  EXPECT_EQ(result.resumed, 3);
  tune(candidates);
  EXPECT_THAT(tried, IsEmpty());
  EXPECT_EQ(recorded(), 10);
  tune(candidates, {.restart = true});
  EXPECT_THAT(tried, ElementsAre(10, 30, 20, 40));
}

TEST_F(Tuner, ResumesPastAFaultOfTheGpu) {
  const std::vector candidates{taking(30), taking(5, "faulty"), taking(20)};
  EXPECT_THAT([&] { tune(candidates); },
              testing::Throws<Error>(testing::Property(&Error::kind, Error::Kind::device_fault)));
  tune(candidates);
  EXPECT_THAT(tried, ElementsAre(20));
  EXPECT_EQ(recorded(), 20);
}

TEST_F(Tuner, KeepsToItsBudgetAndItsBound) {
  const std::vector candidates{taking(30, "slow"), taking(20), taking(10)};
  tune(candidates, {.budget_seconds = 0.5});
  EXPECT_THAT(tried, ElementsAre(30));
  EXPECT_EQ(result.left, 2);
  tune(candidates, {.candidates = 2});
  EXPECT_THAT(tried, ElementsAre(20));
  EXPECT_EQ(result.left, 0);
}

TEST_F(Tuner, AnUncheckedRunnerUpIsCheckedBeforeItReplacesAStaleRecord) {
  tune({taking(10), taking(20, "wrong"), taking(30)});
  tune({taking(20, "wrong"), taking(30)});
  EXPECT_THAT(tried, ElementsAre(20, 30));
  EXPECT_EQ(recorded(), 30);
}

TEST_F(Tuner, StoresNoEmulatedTime) {
  auto subject = std::make_unique<Mock>(db, "a", std::vector{taking(30), taking(20)});
  subject->real = false;
  tune(std::move(subject));
  EXPECT_EQ(tried.size(), 2);
  EXPECT_FALSE(result.best);
  EXPECT_FALSE(std::filesystem::exists(db));
}

TEST_F(Tuner, GoesOnWithAnUnwritableStore) {
  write(db, "a file");
  tune({taking(30), taking(20)});
  EXPECT_EQ(result.best.value().microseconds, 20);
  EXPECT_FALSE(warnings.empty());
}

TEST_F(Tuner, PreparesAcrossProblemsAtOnce) {
  std::atomic<int> begun = 0;
  std::vector<std::unique_ptr<Subject>> subjects;
  for (const char* problem : {"a", "b", "a", "c"}) {
    auto subject = std::make_unique<Mock>(db, problem, std::vector{taking(10)});
    subject->on_prepare = [&] {
      ++begun;
      for (int i = 0; i < 10'000 && begun < 3; ++i) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      EXPECT_EQ(begun, 3);
    };
    subjects.push_back(std::move(subject));
  }
  run_search(std::move(subjects), {.threads = 3}, *this);
  EXPECT_EQ(tried.size(), 3);
}

TEST_F(Tuner, ShippingMakesASmallDiff) {
  EXPECT_REFUSED(ship(db, folder), "has no records to ship");
  tune(std::make_unique<Mock>(db, "b", std::vector{taking(30)}));
  const std::string path = ship(db, folder).files.at(0).path;
  std::filesystem::remove_all(db);
  tune({taking(20)});
  EXPECT_EQ(ship(db, folder).files.at(0).changed, 1);
  EXPECT_EQ(ship(db, folder).files.at(0).changed, 0);
  EXPECT_EQ(
      read(path),
      R"({"vendor":"none","architecture":"portable","device":"Emulator, portable kernels","measured":true,"records":[
{"operation":"gemv","type":"fp16","layout":"N","problem":"a","kernel":"sound","threads":20,"time_us":20.0},
{"operation":"gemv","type":"fp16","layout":"N","problem":"b","kernel":"sound","threads":30,"time_us":30.0}
]}
)");
  write(path, "rubbish");
  EXPECT_REFUSED(ship(db, folder), "so it is left as it is");
  EXPECT_EQ(read(path), "rubbish");
}

}  // namespace
}  // namespace pleat::test
