// The kernels of a pass. Each back end brings a BlockSum:
//
//   struct Storage;                                   in shared memory
//   static float of(float value, Storage& storage);   the block's sum, in thread 0, always added in the same order
#pragma once

#include <pleat/tensor_operation/plan/built_in.hpp>
#include <pleat/utility/arch/primitives.hpp>
#include <pleat/utility/convert.hpp>

#include "pass.hpp"

namespace pleat::detail::reduction {

template <class Index>
auto matrix_of(const Pass& pass) {
  const auto length = [](Extent extent) { return static_cast<Index>(extent.length); };
  const auto stride = [](Extent extent) { return static_cast<Index>(extent.stride); };
  const auto& [n, d, h, w] = pass.pixel.items;
  return strided(term<"channel">(length(pass.channel), stride(pass.channel)), term<"n">(length(n), stride(n)),
                 term<"d">(length(d), stride(d)), term<"h">(length(h), stride(h)), term<"w">(length(w), stride(w)))
      .template merge<"pixel", "n", "d", "h", "w">();
}

template <class Index>
auto target_of(Index channels, Index slices) {
  return packed(dim<"channel">(channels), dim<"slice">(slices));
}

// Numbers the threads. Each starts at an element (channel, pixel), and takes Width elements at a time.
template <bool AlongChannels, int Width, class Index>
auto thread_map_of(Index channels, Index slices) {
  if constexpr (AlongChannels) {
    return packed(dim<"channel">(channels), dim<"pixel">(slices))
        .template embed<"channel">(term<"channel">(channels / Width, Width))
        .template merge<"thread", "pixel", "channel">();
  } else {
    return packed(dim<"channel">(channels), dim<"pixel">(slices * block_threads * Width))
        .template embed<"pixel">(term<"pixel">(slices * block_threads, Width))
        .template merge<"thread", "channel", "pixel">();
  }
}

template <class BlockSum, class T, class Index, bool AlongChannels, int Width>
class SumPass {
  using Matrix = decltype(matrix_of<Index>({}));
  static constexpr int pixels_per_slice = AlongChannels ? 1 : block_threads * Width;

 public:
  static constexpr int threads = block_threads;
  static constexpr int shared_bytes = AlongChannels ? 0 : sizeof(typename BlockSum::Storage);

  explicit SumPass(const Pass& pass)
      : matrix_(matrix_of<Index>(pass)),
        step_(Coordinate(matrix_, {}).step({0, static_cast<Index>(pass.slices * pixels_per_slice)})),
        thread_map_(thread_map_of<AlongChannels, Width, Index>(pass.channel.length, pass.slices)),
        target_view_(target_of<Index>(pass.channel.length, pass.slices)),
        target_type_(pass.target_type) {}

  static void bind(SumPass& kernel, const Pointers& pointers) {
    point(kernel.source_, pointers.source);
    kernel.target_ = pointers.result;
  }

  // HIP takes fewer than 2^32 threads.
  [[nodiscard]] int blocks() const { return lesser<int64>(ceil_div(thread_map_.lengths()[0], threads), 1 << 20); }

  PLEAT_DEVICE void operator()([[maybe_unused]] char* shared) const {
    for (Index thread = block_index() * threads + thread_index(); thread < thread_map_.lengths()[0];
         thread += block_count() * threads) {
      const auto first = thread_map_.base_index({thread});
      // A pointer's alignment changes the loads, but not the order of the sum.
      const bool aligned = Width == 1 || reinterpret_cast<uint64>(source_) % 16 == 0;
      const auto sums = aligned ? sum_from<Width>(first[0], first[1]) : sum_from<1>(first[0], first[1]);
      if constexpr (AlongChannels) {
        PLEAT_UNROLL
        for (int i = 0; i < Width; ++i) store(first[0] + i, first[1], sums[i]);
      } else {
        float own = 0;
        PLEAT_UNROLL
        for (int i = 0; i < Width; ++i) own += sums[i];
        const float total = BlockSum::of(own, *reinterpret_cast<typename BlockSum::Storage*>(shared));
        if (thread_index() == 0) store(first[0], first[1] / pixels_per_slice, total);
        sync_block();
      }
    }
  }

 private:
  // In loads of Piece elements.
  template <int Piece>
  [[nodiscard]] PLEAT_DEVICE Array<float, Width> sum_from(Index channel, Index pixel) const {
    constexpr int in_flight = 4;
    const Buffer<const T, Index> buffer{source_, matrix_.span()};
    Array<float, Width> sums{};
    for (Coordinate at(matrix_, {channel, pixel}); at.valid();) {
      Array<Vector<T, Width>, in_flight> values{};
      PLEAT_UNROLL
      for (int v = 0; v < in_flight; ++v, at += step_) {
        PLEAT_UNROLL
        for (int i = 0; i < Width / Piece; ++i)
          values[v].set_piece(i, global_load<Piece>(buffer, at.offset(), at.valid(), i));
      }
      PLEAT_UNROLL
      for (int i = 0; i < in_flight * Width; ++i) sums[i % Width] += convert<float>(values[i / Width][i % Width]);
    }
    return sums;
  }

  PLEAT_DEVICE void store(Index channel, Index slice, float sum) const {
    const Index offset = target_view_.offset({channel, slice});
    if (target_type_ == DataType::fp32) store_as<float>(offset, sum);
    if (target_type_ == DataType::fp16) store_as<float16>(offset, sum);
    if (target_type_ == DataType::bf16) store_as<bfloat16>(offset, sum);
  }

  template <class U>
  PLEAT_DEVICE void store_as(Index offset, float sum) const {
    Vector<U, 1> rounded{};
    rounded.set(0, convert<U>(sum));
    global_store(Buffer<U, Index>{static_cast<U*>(target_), target_view_.span()}, offset, true, rounded);
  }

  const T* source_ = nullptr;
  Matrix matrix_;
  typename Coordinate<Matrix>::Step step_;
  decltype(thread_map_of<AlongChannels, Width, Index>(0, 0)) thread_map_;
  void* target_ = nullptr;
  decltype(target_of<Index>(0, 0)) target_view_;
  DataType target_type_;
};

template <class BlockSum, class T, class Index>
OwnedLauncher launcher_in(const Pass& pass) {
  constexpr int width = 16 / sizeof(T);
  if (pass.along_channels && pass.vectors) return launcher_of_kernel(SumPass<BlockSum, T, Index, true, width>(pass));
  if (pass.along_channels) return launcher_of_kernel(SumPass<BlockSum, T, Index, true, 1>(pass));
  return pass.vectors ? launcher_of_kernel(SumPass<BlockSum, T, Index, false, width>(pass))
                      : launcher_of_kernel(SumPass<BlockSum, T, Index, false, 1>(pass));
}

template <class BlockSum>
OwnedLauncher launcher_of(const Pass& pass) {
  const auto of = [&]<class T>(T) {
    return (pass.wide ? launcher_in<BlockSum, T, int64> : launcher_in<BlockSum, T, int32>)(pass);
  };
  return pass.source_type == DataType::fp32   ? of(float{})
         : pass.source_type == DataType::fp16 ? of(float16{})
                                              : of(bfloat16{});
}

}  // namespace pleat::detail::reduction
