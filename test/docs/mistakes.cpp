// The usual mistakes of someone who follows the manual. Each case must give one error with the quoted words, in under
// 5,000 bytes. With no case, the file compiles.
#include <pleat/tensor_description/chain.hpp>
#include <pleat/tensor_operation/atom/fma.hpp>
#include <pleat/tensor_operation/block/product.hpp>
#include <pleat/tensor_operation/kernel/launch_gemm.hpp>
#include <pleat/tensor_operation/view/convolution.hpp>
#if defined(WITH_PREPARE)
#include <pleat/tensor_operation/prepare.hpp>
#endif

using namespace pleat;

struct AddBias {
  PLEAT_DEVICE float operator()(float sum, float bias) const { return sum + bias; }
};

template <class Image>
struct Kernel {
  static constexpr int threads = 128;
  Image image;

  PLEAT_DEVICE void operator()([[maybe_unused]] char* shared) const {
#if defined(NAME_IN_A_KERNEL)  // "no dimension of this name" "batch"
    static_cast<void>(image.view.template freeze<"batch">(block_index()));
#elif defined(WINDOW_OF_ANOTHER_RANK)  // "one extent for each dimension"
    static_cast<void>(Window<ThreadShape<Extents<1, 9> >, Image>(image, {0, 0}, 0).load());
#elif defined(PRODUCT_OF_NO_MATRICES)  // "A matrix has two dimensions"
    BlockProduct<Fma<float>, GemmConfig{}>(shared, {0, 0}).accumulate(image, image);
#endif
  }
};

void use(float* data, int batch) {
  const auto image = packed(dim<"n">(batch), dim<"c">(8_c), dim<"h">(6_c), dim<"w">(6_c));
  const auto filter = packed(dim<"k">(8_c), dim<"c">(8_c), dim<"h">(3_c), dim<"w">(3_c));
  auto x = tensor(data, image);
  [[maybe_unused]] const auto f = tensor(data, filter);
  [[maybe_unused]] const auto padded = convolve(slide<"h">(1_c, 1_c), slide<"w">(1_c, 1_c));
  launch(Kernel<decltype(x)>{x}, 1);

#if defined(NAME_IN_A_TRANSFORM)  // "no dimension of this name" "height"
  static_cast<void>(image.pad<"height">(1_c, 1_c).merge<"all", "n", "height">());
#elif defined(NAME_AFTER_SIX_TRANSFORMS)           // "no dimension of this name" "wo"
  static_cast<void>(image.pad<"h">(1_c, 1_c)
                        .pad<"w">(1_c, 1_c)
                        .embed<"h">(term<"y">(3_c, 1_c), term<"ho">(6_c, 1_c))
                        .embed<"w">(term<"x">(3_c, 1_c), term<"w">(6_c, 1_c))
                        .merge<"k", "c", "y", "x">()
                        .reorder<"k", "n", "ho", "w">()
                        .merge<"pixel", "n", "ho", "wo">());
#elif defined(NAME_IN_A_CHAIN)                     // "no dimension of this name" "width"
  static_cast<void>(Chain{}.pad<"h">(1_c, 1_c).pad<"width">(1_c, 1_c).merge<"pixel", "h", "w">()(image));
#elif defined(NAME_THAT_IS_TAKEN)                  // "would have this name" "side"
  static_cast<void>(image.rename<"h", "side">().rename<"w", "side">());
#elif defined(NAME_OF_AN_AXIS)                     // "no dimension of this name" "input" "height"
  launch_gemm<Fma<float> >(convolve(slide<"height">(1_c, 1_c), slide<"w">(1_c, 1_c)).forward(x, f, x));
#elif defined(NAME_IN_THE_FILTER_WITH_PREPARE)     // "no dimension of this name" "filter"
  prepare(padded.data_gradient(x, tensor(data, filter.rename<"k", "kernels">()), x)).run();
#elif defined(AXIS_WITH_NO_SLIDE)                  // "two more than there are slides" "input"
  launch_gemm<Fma<float> >(convolve(slide<"w">(1_c, 1_c)).forward(x, f, x));
#elif defined(PADDING_LEFT_OUT)                    // "length must follow from"
  launch_gemm<Fma<float> >(convolve(slide<"h">(), slide<"w">(1_c, 1_c)).forward(x, f, x));
#elif defined(CHANNELS_THAT_DIFFER)                // "channels times the groups"
  launch_gemm<Fma<float> >(padded.in_groups(2_c).weight_gradient(x, x, f));
#elif defined(DESCRIPTOR_FOR_A_TENSOR)             // "must be tensor(pointer, descriptor)" "filter"
  launch_gemm<Fma<float> >(padded.forward(x, filter, x));
#elif defined(CONST_RESULT)                        // "must not be const" "output"
  launch_gemm<Fma<float> >(padded.forward(x, f, tensor(static_cast<const float*>(data), image)));
#elif defined(GEMM_OF_NO_MATRICES)                 // "A matrix has two dimensions"
  launch_gemm<Fma<float> >(gemm(x, f, x));
#elif defined(FUNCTOR_WITHOUT_ITS_TENSOR)          // "take the sum and an element of each tensor" "AddBias"
  launch_gemm<Fma<float>, GemmConfig{.tile = {64, 64, 8}}>(padded.forward(x, f, x, fuse(AddBias{})));
#elif defined(TILE_THAT_THE_ATOM_DOES_NOT_DIVIDE)  // "multiple of the atom times the warps"
  launch_gemm<Fma<float>, GemmConfig{.tile = {48, 64, 8}}>(padded.forward(x, f, x));
#elif defined(PATCHES_THAT_DO_NOT_COVER_A_TILE)    // "multiple of the patch times the threads"
  constexpr auto grid = packed(dim<"row">(8_c), dim<"column">(8_c)).merge<"thread", "row", "column">();
  static_assert(CopyShape<Extents<32, 48>, Extents<4, 4>, decltype(grid)>::threads == 64);
#else
  static_cast<void>(padded.forward(x, f, x, fuse(AddBias{}, x)));
#endif
}
