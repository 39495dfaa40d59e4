// The code of docs/tutorial.md. It draws the page's pictures: build/bin/tutorial docs/pictures
#undef NDEBUG
#include <cassert>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <numeric>
#include <pleat/tensor_description/chain.hpp>
#include <pleat/tensor_description/descriptor.hpp>
#include <pleat/tensor_description/draw.hpp>
#include <vector>

using namespace pleat;

struct Wrap {
  static constexpr const char* name = "wrap";
  int length;

  template <class Index>
  PLEAT_HOST_DEVICE constexpr Array<Index, 1> lower(Array<Index, 1> upper) const {
    return {upper[0] % length};
  }
};

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  const auto draw = [&](const std::string& name, const auto& view) {
    std::ofstream(folder / (name + ".svg")) << to_svg(view);
  };

  constexpr auto image = packed(dim<"h">(3_c), dim<"w">(4_c));
  static_assert(image.offset({2, 1}) == 9);
  draw("packed", image);

  constexpr auto columns = strided(term<"h">(3_c, 1_c), term<"w">(4_c, 3_c));
  constexpr auto pitched = aligned(8_c, dim<"h">(3_c), dim<"w">(4_c));
  static_assert(columns.offset({2, 1}) == 5 && pitched.offset({2, 1}) == 17);

  const int height = 3;
  const int width = 24;
  const auto mixed = packed(dim<"c">(64_c), dim<"h">(height), dim<"w">(multiple_of<8>(width)));
  static_assert(vector_width_v<"w", decltype(mixed)> == 8);

  constexpr auto padded = image.pad<"w">(1_c, 2_c);
  static_assert(!padded.valid({0, 0}) && padded.offset({0, 1}) == 0);
  draw("pad", padded);

  constexpr auto middle = image.slice<"w">(1_c, 2_c);
  draw("slice", middle);

  constexpr auto last_row = image.freeze<"h">(2_c);
  draw("freeze", last_row);

  constexpr auto repeated = last_row.broadcast<"copy">(3_c);
  draw("broadcast", repeated);

  constexpr auto turned = image.reorder<"w", "h">().rename<"w", "row">();
  draw("reorder", turned);

  constexpr auto flat = middle.merge<"pixel", "h", "w">();
  draw("merge", flat);

  constexpr auto pairs = image.unmerge<"w">(dim<"pair">(2_c), dim<"member">(2_c));
  draw("unmerge", pairs);

  constexpr auto windows = packed(dim<"w">(9_c)).embed<"w">(term<"window">(4_c, 2_c), term<"tap">(3_c, 1_c));
  draw("embed", windows);

  constexpr auto mirrored = image.embed<"w">(3_c, term<"w">(4_c, -1_c));
  static_assert(mirrored.offset({0, 0}) == 3);

  constexpr auto tile = packed(dim<"row">(4_c), dim<"column">(8_c)).swizzle<"row", "column">(2_c, 4_c);
  draw("swizzle", tile);

  constexpr auto twice = image.modulo<"w">(8_c);
  constexpr auto picked = image.lookup<"w">(Array<int, 3>{3, -1, 0});
  static_assert(twice.offset({0, 5}) == 1 && picked.offset({0, 0}) == 3 && !picked.valid({0, 1}));

  constexpr auto framed = Chain{}.pad<"h">(1_c, 1_c).pad<"w">(1_c, 1_c);
  static_assert(framed(image).offset({2, 1}) == 4 && framed(columns).offset({2, 1}) == 1);

  constexpr auto tiled = image.transform<"w">(Wrap{4}, dim<"w">(10_c));
  draw("wrap", tiled);

  Coordinate at(flat, {0});
  const auto three = at.step({3});
  at += three;
  assert(at.valid() && at.offset() == 6);

  constexpr auto patches = packed(dim<"c">(2_c), dim<"h">(3_c), dim<"w">(4_c))
                               .pad<"h">(1_c, 0_c)
                               .pad<"w">(1_c, 0_c)
                               .embed<"h">(term<"y">(2_c, 1_c), term<"ho">(3_c, 1_c))
                               .embed<"w">(term<"x">(2_c, 1_c), term<"wo">(4_c, 1_c))
                               .merge<"gemm_k", "c", "y", "x">()
                               .merge<"gemm_n", "ho", "wo">();
  draw("patches", patches);

  std::vector<int> input(24);
  std::iota(input.begin(), input.end(), 0);
  const std::vector<int> filter(8, 1);
  std::vector<int> output(12);
  for (int n = 0; n < patches.length<"gemm_n">(); ++n) {
    for (int k = 0; k < patches.length<"gemm_k">(); ++k) {
      if (patches.valid({k, n})) output[n] += filter[k] * input[patches.offset({k, n})];
    }
  }
  assert(output[0] == 0 + 12 && output[5] == (0 + 1 + 4 + 5) + (12 + 13 + 16 + 17));
}
