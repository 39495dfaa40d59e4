// Plans what convolve(), gemm() or batched_gemm() describes, with the algorithms that the compiled library has. Host
// only.
//
//   prepare(problem).run(workspace, stream);                       // static shapes: the compiler chooses
//   prepare<Hopper<float16, Shifted<Runs>>, config>(problem);      // any shapes: you choose
#pragma once

#include <functional>

#include "catalogue/all.hpp"
#include "plan/fixed.hpp"
#include "problem/upsampling.hpp"
#include "problem/with_moments.hpp"

namespace pleat {

struct Preferences {
  Gpu gpu = Gpu::any;  // The one to plan for. With `any`, each that is compiled for gets a plan of its own.
  Math math = Math::fp32;
  int64 workspace_limit = Task::most_bytes;
};

// A problem's steps, with its pointers. Threads and streams may share one, each call with a workspace of its own.
class Prepared {
 public:
  template <class Tensors>
  Prepared(const Tensors& tensors, std::string name, const Outlook& outlook, std::vector<detail::Step> steps)
      : name_(std::move(name)), steps_(std::move(steps)), pointers_(tensors.pointers()) {
    using namespace detail;
    if (!alignments_of(pointers_).meet(outlook.needs) || !alignments_of(pointers_).meet(Tensors::least_alignments()))
      throw Error(Error::Kind::invalid_argument,
                  "The kernel " + name_ + " needs each tensor's pointer to be aligned to 16 bytes.");
    for (Step& step : steps_) step.place(outlook);
    Room room{outlook.workspace_bytes(false)};
    tensors.add_steps(steps_, outlook, room);
    bytes_ = room.bytes;
    require_apart_ = [tensors](const UntypedTensor& workspace) {
      const auto check = [&](const auto& operand) { require_apart(workspace, "problem's tensors", operand); };
      tensors.for_each_operand(check);
      for_each_extra(tensors.epilogue, check);
    };
  }

  [[nodiscard]] const std::string& kernel() const { return name_; }
  [[nodiscard]] std::size_t workspace_bytes() const { return bytes_; }

  // Queues the steps on a cudaStream_t or hipStream_t. The workspace is aligned to 16 bytes, and may be null if it
  // needs none.
  void run(void* workspace = nullptr, void* stream = nullptr) const {
    if (bytes_ > 0) {
      if (workspace == nullptr || detail::alignment_of(workspace) < 16)
        throw Error(Error::Kind::invalid_argument,
                    "This plan needs a workspace of " + std::to_string(bytes_) + " bytes, aligned to 16.");
      const auto scratch = tensor(static_cast<int8*>(workspace), packed(dim<"byte">(bytes_)));
      require_apart_(detail::UntypedTensor("workspace", scratch));
    }
    Pointers pointers = pointers_;
    pointers.partial_sums = workspace;
    detail::run(steps_, pointers, stream);
  }

 private:
  std::string name_;
  int64 bytes_ = 0;
  std::vector<detail::Step> steps_;
  Pointers pointers_;
  std::function<void(const detail::UntypedTensor&)> require_apart_;
};

namespace detail {

// As a default argument, nvcc would fill a plain Config{} with zeros.
template <class Config>
inline constexpr Config defaults{};

template <Gpu G, Preferences Wishes>
struct BudgetOn {
  static constexpr Budget budget{.machine = {{}, usual_multiprocessors(G)},
                                 .workspace_limit = lesser(Wishes.workspace_limit, Task::most_bytes)};
};
template <Gpu G, Preferences Wishes, class T>
struct CatalogueOffer : BudgetOn<G, Wishes> {
  static constexpr auto list = catalogue::all_of<G, OperandFor<T, Wishes.math>>();
};
template <class Entry, Preferences Wishes>
struct SingleOffer : BudgetOn<Wishes.gpu, Wishes> {
  static constexpr catalogue::List<Entry> list{};
};

inline namespace PLEAT_BACK_END {

template <Gpu G, class Offer, class Tensors>
Prepared prepare_fixed(const Tensors& tensors) {
  using Choice = Quickest<Tensors, Offer>;
  using Entry = typename Choice::Entry;
  if constexpr (Choice::proposal.outlook.objection != nullptr) {
    cannot_run<Choice::objection()>();
    __builtin_unreachable();
  } else {
    return {tensors, kernel_name<typename Entry::Algorithm>(Entry::config, Entry::promise), Choice::proposal.outlook,
            fixed_steps<G, Choice>(tensors)};
  }
}

// Tries each kind of GPU from G on.
template <Preferences Wishes, Gpu G = Gpu::portable, class Tensors>
Prepared prepare_for(Gpu gpu, const Tensors& tensors) {
  if constexpr (may_compile_for(G)) {
    if (gpu == G) return prepare_fixed<G, CatalogueOffer<G, Wishes, typename Tensors::Element>>(tensors);
  }
  if constexpr (G != last_gpu) {
    return prepare_for<Wishes, static_cast<Gpu>(static_cast<int>(G) + 1)>(gpu, tensors);
  } else {
    throw Error(Error::Kind::no_device, "This program was not compiled for the current GPU.");
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace detail

inline namespace PLEAT_BACK_END {

// Of the algorithms that the target has, takes the one that should be quickest.
template <Preferences Wishes = Preferences{}, class AnyProblem>
Prepared prepare(const AnyProblem& problem) {
  using namespace detail;
  require_sound(problem);
  const auto tensors = tensors_of(problem);
  using Tensors = Plain<decltype(tensors)>;
  static_assert(Tensors::constant, "The compiler can choose only for static shapes. Name an algorithm, or use a Plan.");
  if constexpr (!Tensors::constant) {
    __builtin_unreachable();
  } else if constexpr (Wishes.gpu == Gpu::any) {
    return prepare_for<Wishes>(current_gpu<Tensors>(), tensors);
  } else {
    return prepare_fixed<Gpu::any, CatalogueOffer<Wishes.gpu, Wishes, typename Tensors::Element>>(tensors);
  }
}

// If the algorithm cannot run the problem, a static one does not compile, and a dynamic one throws. Either says why.
template <concepts::Algorithm A, typename A::Config Config = detail::defaults<typename A::Config>,
          Preferences Wishes = Preferences{}, class AnyProblem>
Prepared prepare(const AnyProblem& problem) {
  using namespace detail;
  require_sound(problem);
  const auto tensors = tensors_of(problem);
  using Tensors = Plain<decltype(tensors)>;
  constexpr int own_rank = Tensors::role == Role::product ? 3 : Tensors::axes;
  constexpr Promise promise{.role = Tensors::role, .rank = A::rank > 0 ? A::rank : own_rank, .wide = Tensors::wide};
  if constexpr (Tensors::constant) {
    return prepare_fixed<Gpu::any, SingleOffer<catalogue::Entry<void, A, Config, promise>, Wishes>>(tensors);
  } else {
    const Task whole = tensors.task(alignments_of(tensors.pointers()));
    Budget budget = budget_for(whole, BudgetOn<Gpu::any, Wishes>::budget);
    budget.machine.multiprocessors = multiprocessor_count();
    const auto proposal = propose<A>(whole, Config, promise, budget);
    std::string name = kernel_name<A>(Config, promise);
    if (proposal.outlook.objection != nullptr)
      throw Error(Error::Kind::invalid_argument,
                  "The kernel " + name + " cannot run this problem. " + proposal.outlook.objection);
    const Task task = as_solved(whole, proposal.outlook);
    const auto helper = [&]<Duty Does, class Launch>(Errand<Does, Launch>, const Task& own, const auto& schedule) {
      return built_in<Recipe<Tensors, Launch, NoConfig{}, promise>>({own, schedule, tensors, 0});
    };
    const auto multiplier = built_in<Recipe<Tensors, A, Config, promise>>(
        {task, proposal.schedule, tensors, budget.machine.multiprocessors});
    return {tensors, std::move(name), proposal.outlook, steps_of<A, promise.role>(task, proposal, multiplier, helper)};
  }
}

// The build has already failed: see view/mistakes.hpp.
template <Preferences = Preferences{}, class Fault>
Prepared prepare(const detail::Refused<Fault>& /*problem*/) {
  __builtin_unreachable();
}
template <concepts::Algorithm A, typename A::Config = detail::defaults<typename A::Config>, Preferences = Preferences{},
          class Fault>
Prepared prepare(const detail::Refused<Fault>& /*problem*/) {
  __builtin_unreachable();
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat
