// Each case must fail to compile, with one error that holds the quoted words, in at most 25 lines.
#include <pleat/tensor_description/descriptor.hpp>

using namespace pleat;

int misuse([[maybe_unused]] int n) {
  const auto image = packed(dim<"batch">(n), dim<"channel">(12_c), dim<"width">(10_c));
#if defined(UNKNOWN_NAME)  // "no dimension of this name" "height"
  return image.pad<"height">(1_c, 1_c).merge<"all", "batch", "channel", "height">().offset({0});
#elif defined(UNKNOWN_NAME_IN_A_MERGE)      // "no dimension of this name" "chanel"
  return image.merge<"row", "batch", "chanel">().span();
#elif defined(UNKNOWN_NAME_IN_A_QUERY)      // "no dimension of this name" "depth"
  return image.length<"depth">();
#elif defined(NAME_THAT_WAS_REPLACED)       // "no dimension of this name" "channel"
  return image.merge<"row", "batch", "channel">().slice<"channel">(0, 4).span();
#elif defined(USED_TWICE)                   // "used twice in one transform" "channel"
  return image.merge<"row", "channel", "channel">().span();
#elif defined(NAME_TAKEN)                   // "Two dimensions would have this name" "width"
  return image.rename<"channel", "width">().span();
#elif defined(NAME_TAKEN_IN_A_BASE)         // "Two dimensions would have this name" "side"
  return packed(dim<"side">(4), dim<"side">(4)).span();
#elif defined(LENGTHS_DO_NOT_MULTIPLY_OUT)  // "must multiply out" "channel"
  return image.unmerge<"channel">(dim<"group">(5_c), dim<"member">(2_c)).span();
#elif defined(EMBED_REACHES_TOO_FAR)        // "must not reach past the length" "width"
  return image.embed<"width">(term<"x">(3_c, 1_c), term<"wo">(10_c, 1_c)).span();
#elif defined(SLICE_REACHES_TOO_FAR)        // "must end within the length" "width"
  return image.slice<"width">(8_c, 4_c).span();
#elif defined(REORDER_LEAVES_ONE_OUT)       // "must name every dimension"
  return image.reorder<"width", "batch">().span();
#else
  return image.span();
#endif
}
