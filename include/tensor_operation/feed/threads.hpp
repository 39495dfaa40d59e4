// The feeds in which threads load: through their registers, or by asynchronous copies where the GPU has those.
#pragma once

#include "../problem/vectors.hpp"
#include "feed.hpp"
#include "thread_loader.hpp"

namespace pleat {
namespace detail {

inline constexpr Objection no_channel_vectors = "The activations have no whole, aligned vectors along their channels.";
inline constexpr Objection no_pixel_vectors = "The activations have no whole, aligned vectors along their pixels.";
inline constexpr Objection no_matrix_vectors = "The matrices do not have the whole, aligned vectors that it reads.";

// The analysis of A or B, if it is strided and its pointer is aligned to `bytes`. Otherwise one that shows no vectors.
constexpr Analysis<3> analysis_of_matrices(const Task& task, Side side, int bytes) {
  const bool usable = side.is_source() ? task.source.strided && task.alignments.source >= bytes
                                       : task.filter.strided && task.alignments.second >= bytes;
  return usable ? analyse((side.is_source() ? Matrices::a(task) : Matrices::b(task)).view<int64>()) : Analysis<3>{};
}

constexpr Objection objection_to_reading(const Task& task, Side side, Reading reading, int bytes) {
  const int width = bytes / task.bytes;
  if (task.form == Form::product) {
    if (!has_vectors(reading)) return nullptr;
    const int along = reading == Reading::channels ? 2 : 1;
    return analysis_of_matrices(task, side, bytes).vector_width(along, width) == width ? nullptr : no_matrix_vectors;
  }
  const ActivationStrides& strides = task.*side.strides;
  const int64 channels = task.*side.channels;
  if (reading == Reading::channels)
    return strides.vectors.channels >= width && channels % width == 0 ? nullptr : no_channel_vectors;
  if (reading == Reading::pixels) {
    // A weight gradient's target has no taps, so its vectors may cross from line to line.
    if (!side.is_source()) return strides.strided && strides.vectors.plane >= width ? nullptr : no_pixel_vectors;
    if (strides.vectors.inner < width) return no_pixel_vectors;
  }
  return reading != Reading::scalars && channels % run_length != 0 ? "A group's channels are not a multiple of 8."
                                                                   : nullptr;
}

constexpr Order order_for(const Task& task, Reading reading) {
  Order order = Order::plain(task);
  if (reading == Reading::channels || task.filter.c == 1) return order;
  if (reading == Reading::scalars) {
    order.block_size = 1;  // The filter's own order.
  } else if (task.taps() > 1) {
    // Blocks of up to 64 channels keep what neighbouring taps share in the cache. A weight gradient's are the shortest,
    // so that its rows come close to the filter's own order.
    order.block_size = lesser<int64>(task.channels, task.form == Form::weight_gradient ? run_length : 64);
    while (task.channels % order.block_size != 0) order.block_size -= run_length;
  }
  order.blocks = task.channels / greater<int64>(order.block_size, 1);
  return order;
}

template <Reading Reads, int Bytes = 0>
struct ThreadFeed {
  static constexpr Reading reading = Reads;
  static constexpr int vector_bytes = Bytes;
  static constexpr bool tma = false;
  static constexpr bool shifts = false;
  static constexpr bool maps = false;
  static constexpr bool any_filter = false;
  static constexpr int rank = 0;

  template <class T>
  static constexpr int width = greater<int>(Bytes / sizeof(T), 1);
  template <class T>
  using Promised = detail::Promised<Reads, width<T>,
                                    Reads == Reading::channels  ? width<T>
                                    : Reads == Reading::scalars ? 1
                                                                : run_length>;

  // `room` is for shifts, which only TMA must know of.
  static constexpr Objection fit(const Task& task, Side side, int /*depth*/, int64 /*room*/ = 0) {
    return objection_to_reading(task, side, Reads, Bytes);
  }

  static constexpr Order order(const Task& task, int /*depth*/) { return order_for(task, Reads); }

  static constexpr Naming naming(Role role) {
    constexpr const char* of_activations[] = {"scalars", "runs", "channels", "pixels"};
    constexpr const char* of_matrices[] = {"scalars", "runs", "k", "rows"};
    return {.source = {(role == Role::product ? of_matrices : of_activations)[static_cast<int>(Reads)], Bytes % 16}};
  }

  template <class Index, int Run>
  static constexpr auto blocks(const Task& /*task*/, const Order& order) {
    if constexpr (Reads == Reading::channels) {
      return channel_blocks(1_c, number<Index, Run>(order.block_size));
    } else {
      return channel_blocks<Reads == Reading::scalars>(number<Index>(order.blocks),
                                                       number<Index, Run>(order.block_size));
    }
  }

  template <int Axis, class Phased>
  static constexpr Phased axis(const Phased& phased, const Task& /*task*/, const Order& /*order*/) {
    return phased;
  }

  // For A or for B of a lowered problem.
  template <class Atom, GemmConfig Config, bool ForA, class Lowered>
  static constexpr auto loader(const Lowered& /*problem*/, const Task& /*task*/) {
    using Part = PartOf<Lowered>;
    return ThreadLoader<Atom, Config, Choose<ForA, typename Part::A, typename Part::B>,
                        (ForA ? Config.tile.m : Config.tile.n), (ForA ? Config.a_lanes : Config.b_lanes)>{};
  }
};

}  // namespace detail

// Any descriptor at all.
struct Scalars : detail::ThreadFeed<Reading::scalars> {};

// Any descriptor whose groups have a multiple of 8 channels.
struct Runs : detail::ThreadFeed<Reading::runs> {};

// NHWC, or a matrix that is contiguous along k.
template <int Bytes = 16>
struct ChannelVectors : detail::ThreadFeed<Reading::channels, Bytes> {};

// CHWN, NCHW under a 1x1 filter or as a weight gradient's partner, or a matrix that is contiguous along its rows.
template <int Bytes = 16>
struct PixelVectors : detail::ThreadFeed<Reading::pixels, Bytes> {};

// Scalars, for the filter too. It takes every problem, and needs no workspace.
struct Portable : Scalars {
  static constexpr bool any_filter = true;

  static constexpr Naming naming(Role /*role*/) { return {.source = {"portable"}}; }

  template <int Axis, class Label, class Index>
  static constexpr auto axis(const detail::PhasedAxis<Label, Index>& phased, const Task& task, const Order& /*order*/) {
    return detail::SparseAxis<Label, Index>(phased, static_cast<Index>(task.axes[Axis].target),
                                            static_cast<Index>(task.phases(Axis)));
  }
};

}  // namespace pleat
