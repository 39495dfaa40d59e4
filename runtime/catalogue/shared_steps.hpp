// The steps that all families of one type share. One file of each type and back end includes this.
#pragma once

#include "instance.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T, Role R, class Launch>
OwnedLauncher shared_step(const LibraryWork<T, Launch>& work) {
  return built_in<Recipe<LibraryTensors<T>, Launch, NoConfig{}, Promise{.role = R}>>(work);
}

#define PLEAT_SHARED_STEP(T, role, ...) \
  template OwnedLauncher shared_step<T, Role::role, __VA_ARGS__>(const LibraryWork<T, __VA_ARGS__>&);

PLEAT_SHARED_STEP(PLEAT_ELEMENT, correlation, PackFilter<Along::row>)
PLEAT_SHARED_STEP(PLEAT_ELEMENT, correlation, PackFilter<Along::k>)
PLEAT_SHARED_STEP(PLEAT_ELEMENT, correlation, AddSplits<1>)
#if !defined(PLEAT_ONLY_FORWARD)
PLEAT_SHARED_STEP(PLEAT_ELEMENT, correlation, AddTaps)
PLEAT_SHARED_STEP(PLEAT_ELEMENT, correlation, CopyRows<PixelRows<true>>)
PLEAT_SHARED_STEP(PLEAT_ELEMENT, correlation, CopyRows<PatchRows>)
PLEAT_SHARED_STEP(PLEAT_ELEMENT, weight_gradient, CopyRows<PixelRows<true>>)
PLEAT_SHARED_STEP(PLEAT_ELEMENT, weight_gradient, CopyRows<PixelRows<false>>)
PLEAT_SHARED_STEP(PLEAT_ELEMENT, weight_gradient, CopyRows<PatchRows>)
PLEAT_SHARED_STEP(PLEAT_ELEMENT, weight_gradient, AddSplits<1>)
PLEAT_SHARED_STEP(PLEAT_ELEMENT, weight_gradient, AddSplits<4>)
PLEAT_SHARED_STEP(PLEAT_ELEMENT, product, AddSplits<1>)
#endif

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
