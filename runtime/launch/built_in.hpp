// Launches a recipe's kernel as the library was built with it.
#pragma once

#include <pleat/utility/arch/launch.hpp>

#include "launcher.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

// A kernel's symbol then spells out its recipe, for profilers and script/audit, and not its descriptors.
template <class Recipe>
struct Instance : KernelOf<Recipe> {};

template <class Recipe>
class BuiltIn final : public Launcher {
 public:
  explicit BuiltIn(const typename Recipe::Work& work)
      : work_(work), kernel_{Recipe::kernel(work)}, shape_(Recipe::shape(work, kernel_)) {}

  void launch(const Pointers& pointers, void* stream) const override {
    Instance<Recipe> kernel = kernel_;
    Recipe::bind(kernel, work_, pointers);
    if constexpr (takes_maps<Instance<Recipe>>) {
      launch_with_maps(kernel, shape_.maps, {pointers.source, pointers.filter}, shape_.blocks, stream);
    } else {
      pleat::launch(kernel, shape_.blocks, stream);
    }
  }

 private:
  typename Recipe::Work work_;
  Instance<Recipe> kernel_;
  LaunchShape shape_;
};

template <class Recipe>
OwnedLauncher built_in(const typename Recipe::Work& work) {
  return OwnedLauncher(new BuiltIn<Recipe>(work));
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
