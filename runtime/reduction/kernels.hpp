// The kernels of a pass. Each back end brings a BlockSum:
//
//   struct Storage;                                   in shared memory
//   static float of(float value, Storage& storage);   the block's sum, in thread 0, always added in the same order
#pragma once

#include <pleat/tensor_description/descriptor.hpp>
#include <pleat/utility/arch/launch.hpp>
#include <pleat/utility/arch/primitives.hpp>
#include <pleat/utility/convert.hpp>

#include "pass.hpp"

namespace pleat::detail::reduction {

// Numbers the threads. Each starts at an element (channel, pixel), and takes `width` elements at a time.
inline auto threads_along_channels(const Pass& pass, int64 width) {
  return packed(dim<"channel">(pass.channel.length), dim<"pixel">(pass.slices))
      .embed<"channel">(term<"channel">(pass.channel.length / width, width))
      .merge<"thread", "pixel", "channel">();
}
inline auto threads_along_pixels(const Pass& pass, int64 width) {
  return packed(dim<"channel">(pass.channel.length), dim<"pixel">(pass.slices * block_threads * width))
      .embed<"pixel">(term<"pixel">(pass.slices * block_threads, width))
      .merge<"thread", "channel", "pixel">();
}

inline auto target_of(const Pass& pass) {
  return packed(dim<"channel">(pass.channel.length), dim<"slice">(pass.slices));
}

inline auto matrix_of(const Pass& pass) {
  const auto& [n, d, h, w] = pass.pixel.items;
  return strided(term<"channel">(pass.channel.length, pass.channel.stride), term<"n">(n.length, n.stride),
                 term<"d">(d.length, d.stride), term<"h">(h.length, h.stride), term<"w">(w.length, w.stride))
      .merge<"pixel", "n", "d", "h", "w">();
}

template <class BlockSum, class T, bool AlongChannels, int Width>
class SumPass {
  using Matrix = decltype(matrix_of({}));
  static auto thread_map_of(const Pass& pass) {
    if constexpr (AlongChannels) {
      return threads_along_channels(pass, Width);
    } else {
      return threads_along_pixels(pass, Width);
    }
  }
  static constexpr int pixels_per_slice = AlongChannels ? 1 : block_threads * Width;

 public:
  static constexpr int threads = block_threads;
  static constexpr int shared_bytes = AlongChannels ? 0 : sizeof(typename BlockSum::Storage);

  SumPass(const Pass& pass, const void* source, void* target)
      : source_(static_cast<const T*>(source)),
        matrix_(matrix_of(pass)),
        step_(Coordinate(matrix_, {}).step({0, pass.slices * pixels_per_slice})),
        thread_map_(thread_map_of(pass)),
        target_(target),
        target_view_(target_of(pass)),
        target_type_(pass.target_type) {}

  // HIP takes fewer than 2^32 threads.
  [[nodiscard]] int blocks() const { return lesser<int64>(ceil_div(thread_map_.lengths()[0], threads), 1 << 20); }

  PLEAT_DEVICE void operator()([[maybe_unused]] char* shared) const {
    for (int64 thread = int64{block_index()} * threads + thread_index(); thread < thread_map_.lengths()[0];
         thread += int64{block_count()} * threads) {
      const auto first = thread_map_.base_index({thread});
      const Array<float, Width> sums = sum_from(first[0], first[1]);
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
  [[nodiscard]] PLEAT_DEVICE Array<float, Width> sum_from(int64 channel, int64 pixel) const {
    constexpr int in_flight = 4;
    Array<float, Width> sums{};
    for (Coordinate at(matrix_, {channel, pixel}); at.valid();) {
      Array<Vector<T, Width>, in_flight> values;
      PLEAT_UNROLL
      for (int v = 0; v < in_flight; ++v, at += step_) values[v] = load(at.offset(), at.valid());
      PLEAT_UNROLL
      for (int i = 0; i < in_flight * Width; ++i) sums[i % Width] += convert<float>(values[i / Width][i % Width]);
    }
    return sums;
  }

  // A pointer's alignment changes the loads, but not the order of the sum.
  [[nodiscard]] PLEAT_DEVICE Vector<T, Width> load(int64 offset, bool valid) const {
    const Buffer<const T, int64> buffer{source_, matrix_.span()};
    if (Width == 1 || reinterpret_cast<uint64>(source_) % 16 == 0) return global_load<Width>(buffer, offset, valid);
    Vector<T, Width> values{};
    PLEAT_UNROLL
    for (int i = 0; i < Width; ++i) values.set_piece(i, global_load<1>(buffer, offset, valid, i));
    return values;
  }

  PLEAT_DEVICE void store(int64 channel, int64 slice, float sum) const {
    const int64 offset = target_view_.offset({channel, slice});
    if (target_type_ == DataType::fp32) static_cast<float*>(target_)[offset] = sum;
    if (target_type_ == DataType::fp16) static_cast<float16*>(target_)[offset] = convert<float16>(sum);
    if (target_type_ == DataType::bf16) static_cast<bfloat16*>(target_)[offset] = convert<bfloat16>(sum);
  }

  const T* source_;
  Matrix matrix_;
  typename Coordinate<Matrix>::Step step_;
  decltype(thread_map_of({})) thread_map_;
  void* target_;
  decltype(target_of({})) target_view_;
  DataType target_type_;
};

template <class BlockSum>
void launch_pass(const Pass& pass, const void* source, void* target, void* stream) {
  const auto run = [&](const auto& kernel) { launch(kernel, kernel.blocks(), stream); };
  const auto run_on = [&]<class T>(T) {
    constexpr int width = 16 / sizeof(T);
    if (pass.along_channels && pass.vectors) return run(SumPass<BlockSum, T, true, width>(pass, source, target));
    if (pass.along_channels) return run(SumPass<BlockSum, T, true, 1>(pass, source, target));
    if (pass.vectors) return run(SumPass<BlockSum, T, false, width>(pass, source, target));
    return run(SumPass<BlockSum, T, false, 1>(pass, source, target));
  };
  if (pass.source_type == DataType::fp32) run_on(float{});
  if (pass.source_type == DataType::fp16) run_on(float16{});
  if (pass.source_type == DataType::bf16) run_on(bfloat16{});
}

}  // namespace pleat::detail::reduction
