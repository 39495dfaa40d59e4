// Kernels for static shapes: the compiler plans, and then sees every number. Host only.
#pragma once

#include "../../utility/arch/gpu.hpp"
#include "../catalogue/list.hpp"
#include "built_in.hpp"

namespace pleat::detail {

// Its argument shows the sentence in the compiler's message.
template <Name Because>
constexpr void cannot_run() {
  static_assert(acceptable<Because>, "The algorithm cannot run this problem.");
}

template <class Tensors>
inline constexpr Task static_task = Tensors{}.task(Tensors{}.assumed_alignments());

// A functor is taken to be as simple as its tensors allow.
constexpr Budget budget_for(const Task& task, Budget budget, const Costs& costs = {}) {
  budget.costs = costs;
  budget.epilogue_effort = static_cast<int>(task.extras) + (task.tallied_images > 0 ? 1 : 0);
  return budget;
}

// An entry for another direction is not even instantiated.
template <class Tensors, class Offer, int Position, class Entry>
constexpr Proposal<typename Entry::Algorithm::Schedule> proposal_for() {
  if constexpr (Entry::promise.role != Tensors::role) {
    return {{"It is for another direction."}};
  } else if constexpr (Tensors::wide && !Entry::promise.wide) {
    return {{"The problem needs 64-bit indices."}};
  } else {
    return propose<typename Entry::Algorithm>(
        static_task<Tensors>, Entry::config, Entry::promise,
        budget_for(static_task<Tensors>, Offer::budget, Offer::list.costs[Position]));
  }
}

// Each is a constant of its own, so that none reaches a compiler's limit on the steps of one.
template <class Tensors, class Offer, int Position, class Entry>
inline constexpr auto proposal_of = proposal_for<Tensors, Offer, Position, Entry>();

template <class Tensors, class Offer, class... Entries, int... I>
constexpr int quickest_place(const catalogue::List<Entries...>& /*list*/, Sequence<I...>) {
  const Outlook all[] = {proposal_of<Tensors, Offer, I, Entries>.outlook...};
  int best = 0;
  for (int i = 1; i < Offer::list.costs.size; ++i) {
    if (all[i].objection == nullptr && (all[best].objection != nullptr || all[i].cycles < all[best].cycles)) best = i;
  }
  return best;
}

template <class... Entries>
Tuple<Entries...> entries_of(const catalogue::List<Entries...>& list);

// The quickest of Offer::list for the static Tensors, within Offer::budget. Kernels' symbols spell out this type, so
// the list is no argument of it.
template <class Tensors, class Offer>
struct Quickest {
  static constexpr int place = quickest_place<Tensors, Offer>(Offer::list, Iota<Offer::list.costs.size>{});
  using Entry = TypeAt<place, decltype(entries_of(Offer::list))>;
  static constexpr auto proposal = proposal_of<Tensors, Offer, place, Entry>;
  static constexpr Task task = as_solved(static_task<Tensors>, proposal.outlook);

  static constexpr auto objection() {
    Name<128> text;
    for (int i = 0; i < 127 && proposal.outlook.objection[i] != '\0'; ++i) text.text[i] = proposal.outlook.objection[i];
    return text;
  }
};

// Looks among an algorithm's steps for the one of this launch.
template <Role R, class Wanted>
struct Seeker {
  static constexpr Role role = R;

  bool found = false;
  Task task{};
  typename Wanted::Schedule schedule{};

  constexpr void multiply() const {}
  template <Duty, class Launch>
  constexpr void add([[maybe_unused]] const Task& own, [[maybe_unused]] const typename Launch::Schedule& given) {
    if constexpr (same<Launch, Wanted>) *this = {true, own, given};
  }
};

// A choice's own launch, or another of its steps.
template <class Choice, class Launch>
constexpr auto step_of() {
  using Algorithm = typename Choice::Entry::Algorithm;
  Seeker<Choice::Entry::promise.role, Launch> seeker;
  if constexpr (same<Launch, Algorithm>) {
    seeker = {true, Choice::task, Choice::proposal.schedule};
  } else {
    Algorithm::steps(Choice::task, Choice::proposal.schedule, seeker);
  }
  return seeker;
}

template <class Choice, class Tensors, class Launch, typename Launch::Config Config>
struct Constants {
  static constexpr Promise promise = Choice::Entry::promise.made_fixed();
  using Recipe = detail::Recipe<Tensors, Launch, Config, promise>;
  static constexpr auto step = step_of<Choice, Launch>();
  static constexpr typename Recipe::Work work{step.task, step.schedule, Tensors{}, 1};
  static constexpr auto kernel = Recipe::kernel(work);
  static constexpr LaunchShape shape = launch_shape(kernel, work);
};

inline namespace PLEAT_BACK_END {

// Its arguments are the pointers, and the functors and pointers of the epilogue and of a computed source. It is empty
// on any other GPU than G.
template <Gpu G, class AnyConstants, class Epilogue, class Source>
struct FixedKernel {
  using Kernel = Plain<decltype(AnyConstants::kernel)>;
  static constexpr int threads = Kernel::threads;
  static constexpr int min_blocks = min_blocks_of<Kernel>;
  static constexpr int shared_bytes = shared_bytes_of<Kernel>;
  static constexpr bool starts_early = detail::starts_early<Kernel>;
  static constexpr bool runs = compiles_for(G);

  Pointers pointers;
  Epilogue epilogue;
  Source source;

  static void bind(FixedKernel& kernel, const Pointers& given) { kernel.pointers = given; }

  template <class... Maps>
  PLEAT_DEVICE void operator()([[maybe_unused]] char* shared, [[maybe_unused]] const Maps&... maps) const {
    if constexpr (runs) {
      constexpr Kernel unbound = AnyConstants::kernel;
      Kernel kernel = unbound;
      AnyConstants::Recipe::bind(kernel, pointers);
      if constexpr (requires { kernel.epilogue.functor; }) kernel.epilogue.take_from(epilogue);
      if constexpr (requires { kernel.problem.epilogue.functor; }) kernel.problem.epilogue.take_from(epilogue);
      if constexpr (requires { kernel.from.parts; }) kernel.from.take_from(source);
      if constexpr (requires { kernel.problem.source.parts; }) kernel.problem.source.take_from(source);
      if constexpr (requires { kernel.problem.a.parts; }) kernel.problem.a.take_from(source);
      if constexpr (requires { kernel.mapper.source; }) kernel.mapper.source.take_from(source);
      kernel(shared, maps...);
    }
  }
};

template <Gpu G, class AnyConstants, class AnyProblem>
OwnedLauncher fixed_launcher(const AnyProblem& problem) {
  using Fixed = FixedKernel<G, AnyConstants, decltype(problem.epilogue), typename AnyProblem::Source>;
  constexpr bool persistent = takes_maps<typename Fixed::Kernel>;
  LaunchShape shape = AnyConstants::shape;
  if constexpr (persistent) shape.blocks = AnyConstants::kernel.blocks(multiprocessor_count());
  return owned(new BuiltIn<Fixed, Fixed, persistent>({{}, problem.epilogue, problem.source}, shape));
}

template <Gpu G, class Choice, class Tensors>
std::vector<Step> fixed_steps(const Tensors& tensors) {
  using Entry = typename Choice::Entry;
  const auto problem = tensors.template problem<Entry::promise>(Choice::task);
  const auto helper = [&]<Duty Does, class Launch>(Errand<Does, Launch>, const Task& /*task*/,
                                                   const auto& /*schedule*/) {
    if constexpr (step_of<Choice, Launch>().found) {
      return fixed_launcher<G, Constants<Choice, Tensors, Launch, NoConfig{}>>(problem);
    } else {
      return OwnedLauncher();
    }
  };
  return steps_of<typename Entry::Algorithm, Entry::promise.role>(
      Choice::task, Choice::proposal,
      fixed_launcher<G, Constants<Choice, Tensors, typename Entry::Algorithm, Entry::config>>(problem), helper);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
