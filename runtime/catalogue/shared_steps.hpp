// The steps that all families of one type share. The library names one of these macros for each type and back end.
#pragma once

#include "instance.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T, Role R, class Launch>
OwnedLauncher shared_step(const LibraryWork<T, Launch>& work) {
  return built_in<Recipe<LibraryTensors<T>, Launch, NoConfig{}, Promise{.role = R}>>(work);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail

#define PLEAT_SHARED_STEP(T, role, ...)                                                               \
  namespace pleat::detail {                                                                           \
  template OwnedLauncher shared_step<T, Role::role, __VA_ARGS__>(const LibraryWork<T, __VA_ARGS__>&); \
  }

#define PLEAT_INTEGER_STEPS(T)                    \
  PLEAT_SHARED_STEP(T, correlation, PackFilter<>) \
  PLEAT_SHARED_STEP(T, correlation, AddSplits<1>)

#define PLEAT_FORWARD_STEPS(T)                                 \
  PLEAT_INTEGER_STEPS(T)                                       \
  PLEAT_SHARED_STEP(T, correlation, CopyRows<PixelRows<true>>) \
  PLEAT_SHARED_STEP(T, correlation, CopyRows<GroupRows>)       \
  PLEAT_SHARED_STEP(T, product, CopyRows<MatrixRows<true>>)    \
  PLEAT_SHARED_STEP(T, product, CopyRows<MatrixRows<false>>)   \
  PLEAT_SHARED_STEP(T, product, AddSplits<1>)

#define PLEAT_ALL_STEPS(T)                                          \
  PLEAT_FORWARD_STEPS(T)                                            \
  PLEAT_SHARED_STEP(T, correlation, AddTaps)                        \
  PLEAT_SHARED_STEP(T, correlation, CopyRows<PatchRows>)            \
  PLEAT_SHARED_STEP(T, weight_gradient, CopyRows<PixelRows<true>>)  \
  PLEAT_SHARED_STEP(T, weight_gradient, CopyRows<PixelRows<false>>) \
  PLEAT_SHARED_STEP(T, weight_gradient, CopyRows<PatchRows>)        \
  PLEAT_SHARED_STEP(T, weight_gradient, AddSplits<1>)               \
  PLEAT_SHARED_STEP(T, weight_gradient, AddSplits<4>)
