// The instances of step/moments.hpp that the compiled library has.
#pragma once

#include <pleat/tensor_operation/step/moments.hpp>

#include "work.hpp"

namespace pleat::detail::moments {
inline namespace PLEAT_BACK_END {

template <class T, class Index>
OwnedLauncher reading_of(const Reading& reading) {
  const auto narrow = [](int64 number) { return static_cast<Index>(number); };
  const auto& [lengths, strides] = std::tie(reading.lengths, reading.strides);
  const auto view =
      strided(term<"n">(narrow(lengths[0]), narrow(strides[0])), term<"d">(narrow(lengths[1]), narrow(strides[1])),
              term<"h">(narrow(lengths[2]), narrow(strides[2])), term<"w">(narrow(lengths[3]), narrow(strides[3])),
              term<"c">(narrow(reading.layout.columns), narrow(reading.channel_stride)));
  return launcher_of_kernel(
      TallyResult(unbound<const T>(view.template merge<"pixel", "n", "d", "h", "w">()), reading.layout));
}

inline OwnedLauncher reading_of(const Reading& reading) {
  const auto of = [&]<class T>(T) {
    return reading.wide ? reading_of<T, int64>(reading) : reading_of<T, int>(reading);
  };
  return reading.type == DataType::fp32 ? of(float{}) : reading.type == DataType::fp16 ? of(float16{}) : of(bfloat16{});
}

inline std::vector<Step> merging_of(const TallyLayout& layout, int64 sets, int folds) {
  const auto each = unbound<float>(packed(dim<"n">(static_cast<int>(layout.images)), dim<"c">(static_cast<int>(sets))));
  return merging_steps<int64>(each, each, layout, folds);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail::moments
