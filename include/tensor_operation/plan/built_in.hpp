// Makes steps of kernels as this program was built with them. Host only.
#pragma once

#include "../../utility/arch/launch.hpp"
#include "recipe.hpp"
#include "steps.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

// Binder::bind(kernel, pointers) readies a copy of the kernel for a launch.
template <class Kernel, class Binder, bool TakesMaps = takes_maps<Kernel>>
class BuiltIn final : public Launcher {
 public:
  BuiltIn(const Kernel& kernel, const LaunchShape& shape) : kernel_(kernel), shape_(shape) {}

  void launch(const Pointers& pointers, void* stream) const override {
    Kernel kernel = kernel_;
    Binder::bind(kernel, pointers);
    if constexpr (TakesMaps) {
      launch_with_maps(kernel, shape_.maps, {pointers.source, pointers.joined_source, pointers.filter}, shape_.blocks,
                       stream);
    } else {
      pleat::launch(kernel, shape_.blocks, stream);
    }
  }

 private:
  Kernel kernel_;
  LaunchShape shape_;
};

// Of a kernel that has bind() and blocks() itself.
template <class Kernel>
OwnedLauncher launcher_of_kernel(const Kernel& kernel) {
  return owned(new BuiltIn<Kernel, Kernel>(kernel, {kernel.blocks()}));
}

// A kernel's symbol then spells out its recipe, for profilers and script/audit, and not its descriptors.
template <class AnyRecipe>
struct Instance : KernelOf<AnyRecipe> {};

template <class AnyRecipe>
OwnedLauncher built_in(const typename AnyRecipe::Work& work) {
  const Instance<AnyRecipe> kernel{AnyRecipe::kernel(work)};
  return owned(new BuiltIn<Instance<AnyRecipe>, AnyRecipe>(kernel, launch_shape(kernel, work)));
}

struct Zeros final : Launcher {
  explicit Zeros(int64 count) : bytes(count) {}
  void launch(const Pointers& pointers, void* stream) const override { queue_zeros(pointers.result, bytes, stream); }

  int64 bytes;
};

template <Duty Does, class Launch>
struct Errand {};

// What an algorithm's steps() is given. helper(Errand{}, task, schedule) makes each launcher but the algorithm's own.
template <Role R, class Helper>
struct StepList {
  static constexpr Role role = R;

  const OwnedLauncher& multiplier;
  const Helper& helper;
  std::vector<Step> steps{};

  void multiply() { steps.push_back({multiplier}); }
  template <Duty Does, class Launch>
  void add(const Task& task, const typename Launch::Schedule& schedule) {
    steps.push_back({helper(Errand<Does, Launch>{}, task, schedule), Does});
  }
};

template <class Algorithm, Role R, class Helper>
std::vector<Step> steps_of(const Task& task, const Proposal<typename Algorithm::Schedule>& proposal,
                           const OwnedLauncher& multiplier, const Helper& helper) {
  StepList<R, Helper> list{multiplier, helper};
  if (proposal.outlook.cleared_bytes > 0)
    list.steps.push_back({owned(new Zeros(proposal.outlook.cleared_bytes)), Duty::clear});
  Algorithm::steps(task, proposal.schedule, list);
  return list.steps;
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
