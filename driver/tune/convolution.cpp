#include "convolution.hpp"

#include <algorithm>

#include "driver/harness/text.hpp"
#include "driver/harness/trial.hpp"
#include "runtime/planner.hpp"
#include "runtime/tuning/convolution_key.hpp"

namespace pleat::driver {
namespace {

using detail::Configuration;

class ConvolutionSubject final : public Subject {
 public:
  ConvolutionSubject(const Job& job, const Device& device, const PlanOptions& options)
      : Subject(text("{} {}", job.name, name_of(options.direction)), device,
                detail::convolution_keys(job.problem, options).front(), job.db),
        job_(job),
        options_(options) {}

  [[nodiscard]] std::vector<Configuration> candidates() const override {
    return detail::operation_of(job_.problem, device, options_)->candidates();
  }

  std::unique_ptr<Contender> prepare(const Configuration& configuration) override {
    return std::make_unique<Entry>(*this,
                                   Plan(detail::operation_of(job_.problem, device, options_)->plan(configuration)));
  }

 private:
  class Entry final : public Contender {
   public:
    Entry(ConvolutionSubject& subject, Plan plan) : subject_(subject), plan_(std::move(plan)) {}

    std::string verify() override { return subject_.trial().verify(plan_).fault; }
    double time() override { return subject_.trial().time(subject_.trial().candidate(plan_), subject_.job_.launches); }
    [[nodiscard]] std::vector<std::string> warnings() const override { return plan_.provenance().warnings; }

   private:
    ConvolutionSubject& subject_;
    Plan plan_;
  };

  Trial& trial() {
    return trial_ ? *trial_ : trial_.emplace(job_.problem, device, options_, TrialData{.pattern = job_.pattern});
  }

  Job job_;
  PlanOptions options_;
  std::optional<Trial> trial_;
};

}  // namespace

std::unique_ptr<Subject> subject_of(const Job& job, const Device& device, Direction direction) {
  PlanOptions options = job.plan_options(direction);
  auto subject = std::make_unique<ConvolutionSubject>(job, device, options);
  // A plan says what is wrong with the problem, before anything is tuned.
  options.specialize = false;
  static_cast<void>(Plan(job.problem, device, options));
  return subject;
}

}  // namespace pleat::driver
