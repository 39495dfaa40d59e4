// The recipe of HaloGradient. Its sums are always partial, and the catalogue's adder finishes them.
#pragma once

#include <pleat/tensor_operation/kernel/halo_gradient.hpp>

#include "../kernels/problems.hpp"
#include "layout.hpp"

namespace pleat::detail {

template <class T, GemmConfig, Variant V>
struct HaloRecipe : GemmRecipe<Role::weight_gradient> {
  PLEAT_HOST_DEVICE static constexpr auto kernel(const Work& work) {
    const Task task = bundled(work.task, work.schedule.bundle);
    const HaloCut cut = halo_cut(task, work.schedule.line, grain);
    const int parts = narrow(task.groups);
    const auto source =
        halo_source<grain>(activations<V.reading>(task, task.source, task.channels, &TaskAxis::source), parts,
                           multiple_of<run_length>(narrow(task.channels)), cut, depth_of(task.axes[0]));
    const auto output =
        halo_output<grain>(activations<V.partner>(task, task.target, task.filters, &TaskAxis::target), parts,
                           multiple_of<V.partner == Reading::scalars ? 1 : run_length>(narrow(task.filters)), cut);
    const auto sums = halo_sums<halo_block>(sums_view(work));
    using Kernel = HaloGradient<T, Tensor<const T, Plain<decltype(source)>>, Tensor<const T, Plain<decltype(output)>>,
                                Tensor<float, Plain<decltype(sums)>>>;
    return Kernel({nullptr, source}, {nullptr, output}, {nullptr, sums}, halo_shifts(task, cut));
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Work& /*work*/, const Pointers& pointers) {
    point(kernel.source.data, pointers.source);
    point(kernel.output_gradient.data, pointers.filter);
    point(kernel.partials.data, pointers.partial_sums);
  }

 private:
  static constexpr int grain = halo_grain(V);

  PLEAT_HOST_DEVICE static constexpr int narrow(int64 value) { return static_cast<int>(value); }

  PLEAT_HOST_DEVICE static constexpr auto depth_of(const TaskAxis& axis) {
    return slide_of<Label<'d'>>(narrow(axis.target), narrow(axis.taps), narrow(axis.stride), narrow(axis.dilation),
                                narrow(-axis.pad));
  }

  template <Reading R>
  PLEAT_HOST_DEVICE static constexpr auto activations(const Task& task, const ActivationStrides& strides,
                                                      int64 channels, int64 TaskAxis::* length) {
    const auto vectors = [](int64 value) {
      return multiple_of<R == Reading::channels ? widest_vector<T> : grain>(narrow(value));
    };
    const auto with = [&](auto channel_stride, auto pixel_stride) {
      return strided(term<"n">(narrow(task.batch), vectors(strides.n)),
                     term<"c">(multiple_of<R == Reading::scalars ? 1 : run_length>(narrow(task.groups * channels)),
                               channel_stride),
                     term<"d">(narrow(task.axes[0].*length), vectors(strides.axes[0])),
                     term<"h">(narrow(task.axes[1].*length), vectors(strides.axes[1])),
                     term<"w">(multiple_of<grain>(narrow(task.axes[2].*length)), pixel_stride));
    };
    if constexpr (R == Reading::channels) {
      return with(1_c, vectors(strides.axes[2]));
    } else if constexpr (R == Reading::pixels) {
      return with(vectors(strides.c), 1_c);
    } else {
      return with(vectors(strides.c), vectors(strides.axes[2]));
    }
  }

  // Whole bundles, laid out so that the adder finds each group's sums where it expects them.
  PLEAT_HOST_DEVICE static constexpr auto sums_view(const Work& work) {
    const Schedule& schedule = work.schedule;
    const Task task = bundled(work.task, schedule.bundle);
    const PartialPitches pitches =
        partial_pitches(work.task.groups, work.task.channels * task.taps(), work.task.filters, schedule.bundle);
    const auto rows = [&](int64 count) { return multiple_of<4>(narrow(count * pitches.row)); };
    const int64 tap = schedule.block_size;
    return strided(term<"split">(schedule.splits, multiple_of<4>(narrow(pitches.split))),
                   term<"part">(narrow(task.groups), multiple_of<4>(narrow(pitches.part * schedule.bundle))),
                   term<"k">(multiple_of<4>(narrow(pitches.row)), 1_c),
                   term<"c">(narrow(task.channels), rows(tap == 1 ? task.taps() : 1)),
                   term<"d">(narrow(task.taps(0)), rows(tap * task.taps(1) * task.taps(2))),
                   term<"h">(narrow(task.taps(1)), rows(tap * task.taps(2))),
                   term<"w">(narrow(task.taps(2)), rows(tap)));
  }
};

}  // namespace pleat::detail
