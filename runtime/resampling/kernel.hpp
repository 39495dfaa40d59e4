// Each element of the result is the sum of a few of the source's, its terms.
#pragma once

#include <pleat/tensor_operation/copy/window.hpp>
#include <pleat/tensor_operation/plan/built_in.hpp>
#include <pleat/tensor_operation/scheduler/numbering.hpp>
#include <pleat/utility/arch/gpu.hpp>

#include "../catalogue/epilogue.hpp"
#include "work.hpp"

namespace pleat::detail::resampling {

// From (place, term) along an axis of the result to the source's index, or -1. It chooses at run time, so one kernel
// serves. As a link of the source's view, it would be evaluated anew for each of a vector's scalars.
struct Terms {
  Purpose purpose;
  Border border;
  AxisWork axis;
  Divisor<int> factor;

  [[nodiscard]] constexpr int large() const { return axis.left + axis.length * axis.factor + axis.right; }
  [[nodiscard]] constexpr int sources() const { return purpose == Purpose::shrink ? large() : axis.length; }
  [[nodiscard]] constexpr int places() const {
    if (purpose == Purpose::merge_taps) return ceil_div(axis.left + axis.length, axis.factor);
    return purpose == Purpose::enlarge ? large() : axis.length + (purpose == Purpose::add_taps ? axis.factor - 1 : 0);
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int count() const {
    return axis.factor + (purpose == Purpose::shrink ? axis.left + axis.right : 0);
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int source_of(int own, int term) const {
    if (purpose == Purpose::add_taps) return axis.length - 1 - own + term;
    if (purpose == Purpose::merge_taps) return own * axis.factor + term - axis.left;
    // After an element's own repeats come the places of the padding, which count if they repeat it.
    const int pad = term - axis.factor;
    if (pad < 0) return axis.left + own * axis.factor + term;
    const int place = pad < axis.left ? pad : pad + axis.length * axis.factor;
    return origin_of(place) == own ? place : -1;
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int origin_of(int place) const {
    return divide(border.origin_of(place - axis.left), factor);
  }
};

inline namespace PLEAT_BACK_END {

// A thread takes a vector of channels of a few pixels, evenly spread along one line. They share most of their
// addresses.
template <class T, class Index>
class Resample {
  static constexpr int width = widest_vector<T>;
  static constexpr int pixels = sizeof(Index) == 4 && sizeof(T) > 1 ? 4 : 1;
  using Shape = ThreadShape<Extents<1, 1, width, 1, 1, 1>>;
  using Indices = Array<Index, 6>;

  static constexpr auto view_of(const Work& work, const Array<int64, 6>& strides, const Array<int, 3>& lengths) {
    const auto stride = [&](int d) { return static_cast<Index>(strides[d]); };
    return strided(term<"g">(work.outer[0], stride(0)), term<"n">(work.outer[1], stride(1)),
                   term<"c">(work.outer[2], stride(2)), term<"d">(lengths[0], stride(3)),
                   term<"h">(lengths[1], stride(4)), term<"w">(lengths[2], stride(5)));
  }
  static constexpr Terms terms_of(const Work& work, int a) {
    const AxisWork& axis = work.axes[a];
    return {work.purpose, Border::of(work.mode, multiply_add(0, axis.length, axis.factor)), axis, divisor(axis.factor)};
  }
  static constexpr auto source_of(const Work& work) {
    return view_of(work, work.from,
                   {terms_of(work, 0).sources(), terms_of(work, 1).sources(), terms_of(work, 2).sources()});
  }
  static constexpr auto target_of(const Work& work) {
    return view_of(work, work.to, {terms_of(work, 0).places(), terms_of(work, 1).places(), terms_of(work, 2).places()});
  }
  static constexpr auto norms_of(const Work& work) {
    return strided(term<"n">(work.outer[1], work.norm_pitch), term<"c">(work.outer[2], 1_c));
  }
  // Neighbouring threads read neighbours: a pixel's vectors, or the pixels of a line.
  static constexpr auto threads_of(const Indices& lengths, bool along_channels) {
    const Index vectors = ceil_div(lengths[2], width);
    return numbering(dim<"g">(lengths[0]), dim<"n">(lengths[1]), dim<"outer">(along_channels ? 1 : vectors),
                     dim<"d">(lengths[3]), dim<"h">(lengths[4]), dim<"w">(ceil_div(lengths[5], pixels)),
                     dim<"inner">(along_channels ? vectors : 1));
  }

 public:
  static constexpr int threads = 256;
  static constexpr int min_blocks = compiling_for_amd ? 2 : 3;
  static constexpr bool starts_early = true;

  explicit Resample(const Work& work)
      : from_{nullptr, source_of(work)},
        to_{nullptr, target_of(work)},
        terms_{terms_of(work, 0), terms_of(work, 1), terms_of(work, 2)},
        threads_(threads_of(to_.view.lengths(), work.from[2] == 1)),
        norms_(norms_of(work)),
        first_norm_(work.first_norm),
        map_(work.map),
        norms_have_vectors_(analyse(norms_).vector_width(1, 4) == 4),
        loads_vectors_(analyse(view_of(work, work.from, {2, 2, 2})).vector_width(2, width) == width),
        stores_vectors_(analyse(to_.view).vector_width(2, width) == width),
        adds_(work.purpose != Purpose::enlarge) {}

  [[nodiscard]] int blocks() const { return static_cast<int>(ceil_div(threads_.lengths()[0], threads)); }

  static void bind(Resample& kernel, const Pointers& pointers) {
    point(kernel.from_.data, pointers.source);
    point(kernel.to_.data, pointers.result);
    if (kernel.map_.scale_and_shift) {
      kernel.scale_ = pointers.prologue_scale + kernel.first_norm_;
      kernel.shift_ = pointers.prologue_shift + kernel.first_norm_;
      kernel.norms_have_vectors_ &= lesser(alignment_of(kernel.scale_), alignment_of(kernel.shift_)) == 16;
    }
    kernel.loads_vectors_ &= alignment_of(pointers.source) == 16;
    kernel.stores_vectors_ &= alignment_of(pointers.result) == 16;
  }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const Index number = Index{block_index()} * threads + thread_index();
    const auto at = threads_.base_index({number});
    const Indices place{at[0], at[1], (at[2] + at[6]) * width, at[3], at[4], at[5]};
    release_next_kernel();
    await_previous_kernel();
    if (number >= threads_.lengths()[0]) return;

    const auto place_of = [&](int pixel) {
      Indices own = place;
      own[5] += pixel * ceil_div(to_.view.lengths()[5], pixels);
      return own;
    };
    Pixels values{};
    if (!adds_) {
      Array<Indices, pixels> sources;
      PLEAT_UNROLL
      for (int pixel = 0; pixel < pixels; ++pixel) {
        sources[pixel] = place_of(pixel);
        PLEAT_UNROLL
        for (int a = 0; a < 3; ++a)
          sources[pixel][3 + a] =
              pixel > 0 && a < 2 ? sources[0][3 + a] : terms_[a].origin_of(static_cast<int>(sources[pixel][3 + a]));
      }
      const auto load_all = [&]<int Width>() PLEAT_INLINED {
        PLEAT_UNROLL
        for (int pixel = 0; pixel < pixels; ++pixel) values[pixel] = load<Width>(sources[pixel]);
      };
      loads_vectors_ ? load_all.template operator()<width>() : load_all.template operator()<1>();
    }
    if constexpr (sizeof(T) > 1) {
      PLEAT_NO_UNROLL
      for (int pixel = 0; pixel < pixels && adds_; ++pixel) {
        PLEAT_UNROLL
        for (int i = 1; i < pixels; ++i) values[i - 1] = values[i];
        values[pixels - 1] = convert<T>(sum(place_of(pixel)));
      }
      if (map_.scale_and_shift || map_.activation != Activation::none) map(values, place);
    }
    stores_vectors_ ? store<width>(values, place_of) : store<1>(values, place_of);
  }

 private:
  using Pixels = Array<Vector<T, width>, pixels>;

  template <int Width, class PlaceOf>
  PLEAT_DEVICE void store(const Pixels& values, const PlaceOf& place_of) const {
    PLEAT_UNROLL
    for (int pixel = 0; pixel < pixels; ++pixel)
      Window<Shape, decltype(to_), 2, Width>(to_, place_of(pixel), 0)
          .store(Registers<T, Shape, 2, width>{{values[pixel]}});
  }

  template <int Width>
  [[nodiscard]] PLEAT_DEVICE Vector<T, width> load(const Indices& source) const {
    if ((source[3] | source[4] | source[5]) < 0) return {};
    return Window<Shape, decltype(from_), 2, Width>(from_, source, 0).load().template gather<2, width>(0);
  }

  PLEAT_DEVICE void map(Pixels& given, const Indices& place) const {
    Array<float, pixels * width> values{};
    each_sum(values, [&](float /*unset*/, int i) { return convert<float>(given[i / width][i % width]); });
    const auto normalise = [&]<int Width>() PLEAT_INLINED {
      const Window<ThreadShape<Extents<1, width>>, Tensor<const float, decltype(norms_)>, 1, Width> window(
          {scale_, norms_}, {static_cast<int>(place[1]), static_cast<int>(place[2])}, 0);
      const auto scales = window.load(), shifts = window.load_from(shift_);
      each_sum(values, [&](float x, int i) { return x * scales[i % width] + shifts[i % width]; });
    };
    if (map_.scale_and_shift)
      norms_have_vectors_ ? normalise.template operator()<4>() : normalise.template operator()<1>();
    activate(values, map_);
    PLEAT_UNROLL
    for (int pixel = 0; pixel < pixels; ++pixel) {
      Vector<float, width> results{};
      PLEAT_UNROLL
      for (int c = 0; c < width; ++c) results.set(c, values[pixel * width + c]);
      given[pixel] = convert<T>(results);
    }
  }

  [[nodiscard]] PLEAT_DEVICE Vector<float, width> sum(const Indices& place) const {
    const auto along = [&](int a, int term) { return terms_[a].source_of(static_cast<int>(place[3 + a]), term); };
    Vector<float, width> sums{};
    PLEAT_NO_UNROLL
    for (int d = 0; d < terms_[0].count(); ++d) {
      PLEAT_NO_UNROLL
      for (int h = 0; h < terms_[1].count(); ++h) {
        PLEAT_NO_UNROLL
        for (int w = 0; w < terms_[2].count(); ++w) {
          const Indices source{place[0], place[1], place[2], along(0, d), along(1, h), along(2, w)};
          const Vector<T, width> more = loads_vectors_ ? load<width>(source) : load<1>(source);
          PLEAT_UNROLL
          for (int c = 0; c < width; ++c) sums.set(c, sums[c] + convert<float>(more[c]));
        }
      }
    }
    return sums;
  }

  Tensor<const T, decltype(source_of({}))> from_;
  Tensor<T, decltype(target_of({}))> to_;
  Array<Terms, 3> terms_;
  decltype(threads_of({}, true)) threads_;
  decltype(norms_of({})) norms_;
  const float* scale_ = nullptr;
  const float* shift_ = nullptr;
  int64 first_norm_;
  Fusion map_;
  bool norms_have_vectors_;
  bool loads_vectors_;
  bool stores_vectors_;
  bool adds_;
};

template <class T>
OwnedLauncher launcher_of(const Work& work) {
  return work.wide ? launcher_of_kernel(Resample<T, int64>(work)) : launcher_of_kernel(Resample<T, int>(work));
}

// Types of one byte are only ever copied.
inline OwnedLauncher launcher_of(const Work& work) {
  if (work.type == DataType::fp32) return launcher_of<float>(work);
  if (work.type == DataType::fp16) return launcher_of<float16>(work);
  return work.type == DataType::bf16 ? launcher_of<bfloat16>(work) : launcher_of<int8>(work);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail::resampling
