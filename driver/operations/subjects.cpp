#include "subjects.hpp"

namespace pleat::driver {
namespace {

class OperationSubject final : public Subject {
 public:
  explicit OperationSubject(Request request)
      : Subject(request.operation + " " + request.task->name, request.task->device, request.task->key(),
                std::string(request.flags.word("db"))),
        request_(std::move(request)) {}

  [[nodiscard]] std::vector<detail::Configuration> candidates() const override { return request_.task->candidates(); }

  std::unique_ptr<Contender> prepare(const detail::Configuration& configuration) override {
    return std::make_unique<Entrant>(*this, request_.task->plan(configuration));
  }

 private:
  class Entrant final : public Contender {
   public:
    Entrant(OperationSubject& subject, Runnable plan) : subject_(subject), plan_(std::move(plan)) {}

    std::string verify() override { return subject_.trial().verify(plan_.candidate).fault; }
    double time() override { return subject_.trial().time(plan_.candidate, subject_.request_.launches); }
    [[nodiscard]] std::vector<std::string> warnings() const override { return plan_.provenance.warnings; }

   private:
    OperationSubject& subject_;
    Runnable plan_;
  };

  Trial& trial() {
    return trial_ ? *trial_ : trial_.emplace(request_.task->setup, device, TrialData{.pattern = request_.pattern});
  }

  Request request_;
  std::optional<Trial> trial_;
};

}  // namespace

std::unique_ptr<Subject> subject_of(Request request) { return std::make_unique<OperationSubject>(std::move(request)); }

}  // namespace pleat::driver
