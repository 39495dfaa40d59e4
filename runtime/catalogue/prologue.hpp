// The compiled library's prologue, for the kernels that run it themselves.
#pragma once

#include <pleat/tensor_operation/copy/computed.hpp>

#include "epilogue.hpp"

namespace pleat::detail {

template <Activation Last>
struct ScaleAndShift {
  PLEAT_DEVICE float operator()(float x, float scale, float shift) const {
    Array<float, 1> value{x * scale + shift};
    activate(value, Fusion{.activation = Last});
    return value[0];
  }
};

struct LibraryMap {
  Activation activation = Activation::none;
  bool per_image = false;

  // Each is a loop of its own in a kernel, so the others are left to a pass.
  static constexpr bool has(Activation activation) {
    return activation == Activation::none || activation == Activation::relu || activation == Activation::silu;
  }

  template <class Use>
  PLEAT_DEVICE auto settled(const Use& use) const {
    if (activation == Activation::none) return use(ScaleAndShift<Activation::none>{});
    if (activation == Activation::relu) return use(ScaleAndShift<Activation::relu>{});
    return use(ScaleAndShift<Activation::silu>{});
  }

  PLEAT_DEVICE float operator()(float x, float scale, float shift) const {
    return settled([&](const auto& functor) PLEAT_INLINED { return functor(x, scale, shift); });
  }

  template <class Parts>
  PLEAT_HOST_DEVICE static void bind(Parts& parts, const Pointers& pointers) {
    point(item<0>(parts).data, pointers.source);
    item<1>(parts).data = pointers.prologue_scale;
    item<2>(parts).data = pointers.prologue_shift;
  }

  // Of activations whose channels come in whole runs.
  template <class Source>
  [[nodiscard]] constexpr auto applied_to(const Source& source, const Task& task) const {
    const auto channels = number<int, run_length>(task.groups * task.channels);
    const auto numbers = unbound<const float>(
        strided(term<"n">(number<int>(task.batch), number<int, run_length>(per_image ? channels : 0)),
                term<"c">(channels, 1_c)));
    return mapped(*this, source, numbers, numbers);
  }
};

}  // namespace pleat::detail
