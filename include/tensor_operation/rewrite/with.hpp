// With<Rewrites..., Algorithm> is the algorithm that rewrites a problem, first to last, and then solves what is left.
#pragma once

#include "../algorithm/algorithm.hpp"

namespace pleat {
namespace concepts {

// A rewrite turns a problem into another with the same result. rewrite() takes a Task, for planning, and a Problem.
template <class R>
concept Rewrite = requires(Task task, Role role) {
  R::fit(task);
  R::rewrite(task).form;
  R::name(role);
  R::changes_filter;  // If it does not, the steps that pack the filter and add splits need only the new task.
};

}  // namespace concepts

template <concepts::Rewrite First, class Next, class... More>
struct With {
 private:
  template <class... Rest>
  struct Chain {
    using Type = With<Next, Rest...>;
  };
  struct Last {
    using Type = Next;
  };
  using Inner = typename detail::Choose<sizeof...(More) == 0, Last, Chain<More...>>::Type;

  template <class Steps>
  struct StepsWithin {
    static constexpr Role role = Steps::role;
    static constexpr bool rewritten = Steps::rewritten || First::changes_filter;
    Steps& outer;
    const Task& before;

    constexpr void multiply() const { outer.multiply(); }

    template <Duty Does, class Launch>
    constexpr void add(const Task& task, const typename Launch::Schedule& schedule) const {
      outer.template add<Does, detail::Choose<First::changes_filter, With<First, Launch>, Launch>>(
          First::changes_filter ? before : task, schedule);
    }
  };

 public:
  using Config = typename Inner::Config;
  using Schedule = typename Inner::Schedule;
  static constexpr int rank = Inner::rank;

  static constexpr Objection fit(const Task& task, const Config& config, Promise promise) {
    const Objection objection = First::fit(task);
    return objection != nullptr ? objection : Inner::fit(First::rewrite(task), config, promise);
  }

  static constexpr Proposal<Schedule> propose(const Task& task, const Config& config, const Budget& budget) {
    Proposal<Schedule> proposal = Inner::propose(First::rewrite(task), config, budget);
    int& source = proposal.outlook.needs.source;
    if constexpr (requires { First::source_vector; })
      source = detail::greater(source, First::source_vector * task.bytes);
    return proposal;
  }

  template <class Steps>
  static constexpr void steps(const Task& task, const Schedule& schedule, Steps& list) {
    StepsWithin<Steps> within{list, task};
    Inner::steps(First::rewrite(task), schedule, within);
  }

  template <Config Chosen, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& problem, const Schedule& schedule) {
    return Inner::template kernel<Chosen>(First::rewrite(problem), schedule);
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    Inner::bind(kernel, pointers);
  }

  static constexpr Naming naming(Role role, const Config& config) {
    Naming words = Inner::naming(role, config);
    words.rewrites[sizeof...(More)] = First::name(role);
    return words;
  }

  static constexpr Tuning tuning(const Config& config) { return Inner::tuning(config); }

  template <class Offer>
  static constexpr void variations(const Task& task, const Config& config, const Offer& offer) {
    if (First::fit(task) == nullptr) Inner::variations(First::rewrite(task), config, offer);
  }
};

}  // namespace pleat
