// The feeds for a strided tensor that is mapped() with numbers for each image and channel, as a norm maps it.
#pragma once

#include "../copy/computed.hpp"
#include "../pipeline/tile_mapper.hpp"
#include "feed.hpp"

namespace pleat {

// Threads map what they load anyway. TMA cannot, so it loads the tensor as it is, and a warpgroup maps each tile where
// it lands. Each tap would map its elements again, so that takes only 1x1 filters.
template <concepts::Feed Loads>
struct Mapped : Loads {
  static_assert(!Loads::tma || (Loads::reading == Reading::channels && !Loads::shifts),
                "Of TMA's feeds, it takes ChannelTma.");
  static constexpr bool maps = true;

  static constexpr Objection fit(const Task& task, detail::Side side, int depth) {
    if (!task.source.mapped_by_channel) return "The source is not mapped with numbers for each image and channel.";
    if (task.role() != Role::correlation) return "It maps only a correlation's source.";
    if (task.channels % detail::run_length != 0) return "A group's channels are not a multiple of 8.";
    if (Loads::tma && !reads_whole_pixels(task)) return "It maps only under a 1x1 filter, with no groups or padding.";
    return Loads::fit(unmapped(task), side, depth);
  }

  static constexpr Naming naming(Role role) {
    Naming words = Loads::naming(role);
    words.taps = "_mapped";
    return words;
  }

  // What TMA sees.
  static constexpr Task unmapped(Task task) {
    task.source.strided = true;
    return task;
  }

  template <class Atom, GemmConfig Config, class Source>
  static constexpr auto mapper(const Source& source, const Task& task) {
    const auto channels = source.seen_as(source.view.template freeze<"d">(0_c)
                                             .template freeze<"h">(0_c)
                                             .template freeze<"w">(0_c)
                                             .template freeze<"i">(0_c)
                                             .template reorder<"n", "c">());
    const int64 rows = varies_by_image(channels.parts) ? task.plane() : task.pixels();
    return detail::TileMapper<Atom, Config.tile.m, detail::Plain<decltype(channels)>>{
        channels, detail::divisor(static_cast<int>(rows))};
  }

 private:
  static constexpr bool reads_whole_pixels(const Task& task) {
    for (const TaskAxis& axis : task.axes) {
      if (axis.taps > 1 || axis.pad != 0 || (axis.target - 1) * axis.stride >= axis.source) return false;
    }
    return task.form == Form::forward && task.groups == 1;
  }

  template <int... I, class... Parts>
  static constexpr bool varies_by_image(const detail::Slots<detail::Sequence<0, I...>, Parts...>& parts) {
    return (!detail::repeats(analyse(detail::get<I>(parts).view).dims[0]) || ...);
  }
};

}  // namespace pleat
