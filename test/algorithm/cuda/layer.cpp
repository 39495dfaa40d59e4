// One static layer of fp16 at batch 128, as a user would write it. script/bench defines its numbers.
#include <pleat/tensor_operation/prepare.hpp>

using namespace pleat;

template <Name First, int64 Count, int64 Channels, int64 Side>
constexpr auto layout() {
  const auto first = dim<+First>(Constant<Count>{});
  const auto c = dim<"c">(Constant<Channels>{});
  const auto h = dim<"h">(Constant<Side>{});
  const auto w = dim<"w">(Constant<Side>{});
#if NHWC
  return packed(first, h, w, c);
#else
  return packed(first, c, h, w);
#endif
}

extern "C" void prepare_layer(const float16* x, const float16* f, float16* y, Prepared** prepared) {
  constexpr Constant<TAPS / 2> pad;
  *prepared = new Prepared(prepare(convolve(slide<"h">(1_c, pad), slide<"w">(1_c, pad))
                                       .forward(tensor(x, layout<"n", 128, CHANNELS, SIDE>()),
                                                tensor(f, layout<"k", FILTERS, CHANNELS, TAPS>()),
                                                tensor(y, layout<"n", 128, FILTERS, SIDE>()))));
}
