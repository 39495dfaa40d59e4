// Each case must fail to compile, with one error that holds the quoted words, in at most 50 lines.
#include <pleat/tensor_operation/kernel/launch_gemm.hpp>
#include <pleat/tensor_operation/prepare.hpp>

using namespace pleat;

struct AtomWithNoLanes {
  using Operand = float16;
  using Sum = float;
  static constexpr int m = 16, n = 16, k = 16;
};
struct FeedWithNoOrder : Scalars {
  static void order() = delete;
};
struct Bare {};

void misuse(float16* data, [[maybe_unused]] int batch) {
  const auto image = tensor(data, packed(dim<"n">(2_c), dim<"c">(16_c), dim<"w">(8_c)));
  const auto filter = tensor(data, packed(dim<"k">(16_c), dim<"c">(16_c), dim<"w">(1_c)));
  [[maybe_unused]] const auto problem = convolve(slide<"w">()).forward(image, filter, image);

#if defined(INCOMPLETE_ATOM)  // "lanes"
  using Wrong = Tiled<AtomWithNoLanes>;
#elif defined(INCOMPLETE_FEED)                 // "F::order"
  using Wrong = Tiled<Fma<float16>, FeedWithNoOrder>;
#elif defined(INCOMPLETE_EPILOGUE)             // "E::tensors"
  static_assert(concepts::Epilogue<Bare>);
#elif defined(INCOMPLETE_ALGORITHM)            // "L::Config"
  static_assert(concepts::Algorithm<Bare>);
#elif defined(TMA_WITHOUT_HOPPER)              // "Only Hopper's algorithm has TMA"
  const Tiled<Fma<float16>, ChannelTma> wrong;
#elif defined(SPLIT_WITH_NO_WORKSPACE)         // "no workspace to split a sum in"
  launch_gemm<Fma<float16>, GemmConfig{.tile = {64, 64, 8}, .split_k = true}>(problem);
#elif defined(STATIC_SHAPE_THAT_DOES_NOT_FIT)  // "No two taps read the same pixels"
  prepare<Hopper<float16, Shifted<Runs> > >(problem);
#elif defined(CHOICE_FOR_A_DYNAMIC_SHAPE)      // "only for static shapes"
  const auto images = tensor(data, packed(dim<"n">(batch), dim<"c">(16_c), dim<"w">(8_c)));
  prepare(convolve(slide<"w">()).forward(images, filter, images));
#endif
}
