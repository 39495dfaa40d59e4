// The instances of step/moments.hpp and step/norm_sums.hpp that the compiled library has.
#pragma once

#include <pleat/tensor_operation/step/norm_sums.hpp>

#include "../catalogue/norm_epilogue.hpp"
#include "work.hpp"

namespace pleat::detail::moments {
inline namespace PLEAT_BACK_END {

template <class T, class Index>
OwnedLauncher reading_of(const Reading& reading) {
  const auto narrow = [](int64 number) { return static_cast<Index>(number); };
  const auto& [lengths, strides] = std::tie(reading.lengths, reading.strides);
  const auto h = term<"h">(narrow(lengths[2]), narrow(strides[2]));
  const auto w = term<"w">(narrow(lengths[3]), narrow(strides[3]));
  const bool for_a_norm = reading.norm.per != Per::none;
  const int64 columns = reading.layout.columns / (for_a_norm ? 2 : 1);
  const auto channels = term<"c">(narrow(columns), narrow(reading.channel_stride));
  const auto reader = [&](const auto& view) {
    if constexpr (sizeof(T) == 2) {
      const auto norm =
          LibraryGate{reading.norm.activation, reading.norm.slope}.norm<T>(reading.layout.images, columns);
      if (for_a_norm) return launcher_of_kernel(TallyNormSums(unbound<T>(view), norm, reading.layout));
    }
    return launcher_of_kernel(TallyResult(unbound<const T>(view), reading.layout));
  };
  if constexpr (sizeof(Index) == 4) {
    return reader(strided(h, w, channels).template merge<"pixel", "h", "w">());
  } else {
    const auto n = term<"n">(lengths[0], strides[0]);
    const auto d = term<"d">(lengths[1], strides[1]);
    return reader(strided(n, d, h, w, channels).template merge<"pixel", "n", "d", "h", "w">());
  }
}

inline OwnedLauncher reading_of(const Reading& reading) {
  const auto of = [&]<class T>(T) {
    return reading.wide ? reading_of<T, int64>(reading) : reading_of<T, int>(reading);
  };
  return reading.type == DataType::fp32 ? of(float{}) : reading.type == DataType::fp16 ? of(float16{}) : of(bfloat16{});
}

inline std::vector<Step> merging_of(const TallyLayout& layout, int64 sets, int folds, bool variances) {
  const auto rows = [&](int64 count) {
    return unbound<float>(packed(dim<"n">(static_cast<int>(count)), dim<"c">(static_cast<int>(sets))));
  };
  return merging_steps<int64>(rows(layout.images), rows(variances ? layout.images : 0), layout, folds);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail::moments
