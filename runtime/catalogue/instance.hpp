// Compiles a list of algorithms for the library.
#pragma once

#include <pleat/tensor_operation/algorithm/implicit_gemm.hpp>
#include <pleat/tensor_operation/catalogue/list.hpp>
#include <pleat/tensor_operation/plan/built_in.hpp>
#include <pleat/tensor_operation/rewrite/col2im.hpp>
#include <pleat/tensor_operation/rewrite/im2col.hpp>
#include <pleat/tensor_operation/rewrite/pad_groups.hpp>
#include <pleat/tensor_operation/rewrite/repack_matrices.hpp>

#include "../jit/spelling.hpp"
#include "../refusal.hpp"
#include "kernel.hpp"
#include "tensors.hpp"

namespace pleat::detail {

template <class T, class Launch>
using LibraryWork = Work<LibraryTensors<T>, typename Launch::Schedule>;

// Most algorithms have these steps, so shared_steps.hpp compiles them once for each type.
template <class Launch>
inline constexpr bool is_shared_step = false;
template <>
inline constexpr bool is_shared_step<PackFilter<>> = true;
template <int Teams>
inline constexpr bool is_shared_step<AddSplits<Teams>> = true;
template <class Matrix>
inline constexpr bool is_shared_step<CopyRows<Matrix>> = true;
template <>
inline constexpr bool is_shared_step<AddTaps> = true;

// Those steps only move an operand's bytes, so all fp8 formats share theirs too.
template <class T>
using StepElement = Choose<Float8<T>, float8_e4m3, T>;

inline namespace PLEAT_BACK_END {

template <class T, Role R, class Launch>
OwnedLauncher shared_step(const LibraryWork<T, Launch>& work);

template <class T, class Algorithm, Promise P>
class Listed final : public Kernel {
  using Config = typename Algorithm::Config;
  using Maker = OwnedLauncher (*)(const LibraryWork<T, Algorithm>&);

 public:
  Listed(const Config& config, Maker maker, const ElementFacts& facts, const Costs& own_costs)
      : config_(config), maker_(maker) {
    words = Algorithm::naming(P.role, config);
    tuning = Algorithm::tuning(config);
    name = kernel_name(words, tuning.tile, P);
    element = facts;
    promise = P;
    costs = own_costs;
  }

  [[nodiscard]] Outlook propose(const Task& task, const Budget& budget) const override {
    return proposal_for(task, budget).outlook;
  }

  [[nodiscard]] std::vector<Step> steps(const Task& whole, const Budget& budget, const Task& slice,
                                        const PlanOptions& options, const Compile& compile) const override {
    const Fusion& fusion = options.fusion;
    const LibraryMap map{options.prologue.activation, options.prologue.scale_and_shift == Per::image};
    const LibraryGate gate{options.norm_gradient.activation, options.norm_gradient.slope};
    auto proposal = proposal_for(whole, budget);
    if (proposal.outlook.cleared_bytes > 0) proposal.outlook.cleared_bytes = bytes_to_clear(slice);
    const Task task = as_solved(slice, proposal.outlook);
    const LibraryWork<T, Algorithm> work{
        Core<Algorithm>::task(task), proposal.schedule, {fusion, map, gate}, budget.machine.multiprocessors};
    const auto helper = [&]<Duty Does, class Step>(Errand<Does, Step>, const Task& own, const auto& schedule) {
      using Launch = typename Core<Step>::Type;
      // That step reads only fp32, so it alone decides the gradient's type.
      if constexpr (Does == Duty::add_splits && P.role == Role::weight_gradient) {
        if (options.fp32_gradient) return step<float, Launch>({Core<Step>::task(own), schedule, {fusion}, 0});
      }
      return step<StepElement<T>, Launch>({Core<Step>::task(own), schedule, {fusion}, 0});
    };
    return steps_of<Algorithm, P.role>(task, proposal, compile ? compile(source_of(work)) : maker_(work), helper);
  }

  [[nodiscard]] KernelList variations(const Task& task) const override {
    KernelList list;
    Algorithm::variations(task, config_, [&](const Config& config) {
      list.emplace_back(owned<Kernel>(new Listed(config, nullptr, element, costs)));
    });
    return list;
  }

  bool describe([[maybe_unused]] Task& task, [[maybe_unused]] const Budget& budget,
                [[maybe_unused]] GemmSchedule& schedule) const override {
    constexpr bool plain =
        same<typename Algorithm::Schedule, GemmSchedule> && !requires { typename Core<Algorithm>::Type::Rewrite; };
    if constexpr (plain) {
      const auto proposal = proposal_for(task, budget);
      schedule = proposal.schedule;
      task = Core<Algorithm>::task(as_solved(task, proposal.outlook));
    }
    return plain;
  }

 private:
  template <class Element, class Launch>
  static OwnedLauncher step(const LibraryWork<Element, Launch>& work) {
    if constexpr (is_shared_step<Launch>) {
      return shared_step<Element, P.role, Launch>(work);
    } else {
      return built_in<Recipe<LibraryTensors<Element>, Launch, NoConfig{}, Promise{P.role, P.rank, P.wide}>>(work);
    }
  }

  [[nodiscard]] Proposal<typename Algorithm::Schedule> proposal_for(const Task& task, Budget budget) const {
    if (task.tallied_images > 0 && (!P.tallies || P.norm != task.tallies_for_a_norm)) {
      Task untallied = task;
      untallied.tallied_images = 0;
      return proposal_for(untallied, budget);
    }
    budget.costs = costs;
    const auto proposal = pleat::propose<Algorithm>(task, config_, P, budget);
    if (P.norm && proposal.outlook.objection == nullptr && !proposal.outlook.tallies.exists())
      return {{"It cannot take a norm's sums of this result."}};
    return proposal;
  }

  [[nodiscard]] Source source_of(const LibraryWork<T, Algorithm>& work) const {
    return {"catalogue/specialized.hpp",
            sentence("detail::Recipe<", spelled_type<LibraryTensors<T>>(), ", ",
                     spelled_type<typename Core<Algorithm>::Type>(), ", ", spelled_type<Config>(), spelled(config_),
                     ", Promise", spelled(P.made_fixed()), ">"),
            sentence("{", spelled_task(work.task), ", ", spelled(work.schedule), ", ", spelled(work.tensors), ", ",
                     work.multiprocessors, "}")};
  }

  Config config_;
  Maker maker_;
};

// Tallies add to a kernel's code, so only those have them that a channels-last network runs in a 16-bit type.
template <class Entry, class Algorithm>
constexpr bool takes_tallies() {
  if (Entry::promise.role != Role::correlation || sizeof(ElementOf<typename Entry::Operand>) != 2) return false;
  if constexpr (requires { Entry::config.carries_tallies(); }) {
    return Entry::config.carries_tallies() && !Entry::promise.borders;
  } else if constexpr (requires { requires Algorithm::reading == Reading::channels; }) {
    return Entry::config.vector_stores != VectorStores::along_m && !Algorithm::maps &&
           !requires { requires Algorithm::has_no_register_to_spare; };
  } else {
    return false;
  }
}

template <class Entry>
constexpr Promise promise_of() {
  using Algorithm = typename Core<typename Entry::Algorithm>::Type;
  Promise own = Entry::promise;
  own.maps = requires { requires Algorithm::maps; };
  return takes_tallies<Entry, Algorithm>() ? own.with_tallies() : own;
}

template <class Entry>
void add_entry(KernelList& list, const Costs& costs) {
  using T = ElementOf<typename Entry::Operand>;
  using Algorithm = typename Entry::Algorithm;
  constexpr Promise promise = promise_of<Entry>();
  list.push_back(owned<Kernel>(new Listed<T, Algorithm, promise>(
      Entry::config, built_in<Recipe<LibraryTensors<T>, typename Core<Algorithm>::Type, Entry::config, promise>>,
      facts_of<typename Entry::Operand>(), costs)));
}

template <class... Entries>
void add_entries([[maybe_unused]] KernelList& list, [[maybe_unused]] const catalogue::List<Entries...>& entries) {
  [[maybe_unused]] int place = 0;
  (add_entry<Entries>(list, entries.costs[place++]), ...);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
