// A transpose is a copy between two views. Each side moves vectors along its own contiguous dimension.
#include <pleat/tensor_operation/block/tiling.hpp>
#include <pleat/tensor_operation/copy/copy.hpp>

#include "support.hpp"

using namespace pleat;

// 8 by 8 threads share a tile of 32 by 32. Each takes a patch of 4 by 4, which it turns in its registers.
constexpr auto grid = packed(dim<"row">(8_c), dim<"column">(8_c)).merge<"thread", "row", "column">();
using Shape = CopyShape<Extents<32, 32>, Extents<4, 4>, decltype(grid)>;

template <class Tiles, class Source, class Target>
struct Copy {
  static constexpr int threads = Shape::threads;
  Tiles tiles;
  Source source;
  Target target;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const auto origin = tiles.origin(block_index());
    BlockCopy<Shape, Source, Target>(source, origin, target, origin).run();
  }
};

int main() {
  const auto rows = multiple_of<4>(100), columns = multiple_of<4>(44);
  const auto input = packed(dim<"row">(rows), dim<"column">(columns));
  const auto output = packed(dim<"column">(columns), dim<"row">(rows));
  const example::Memory<float> x(input.span()), y(output.span());

  const Tiling<32, 32> tiles(rows, columns);
  example::run<Copy>(tiles.blocks(), tiles, tensor(x.data(), input),
                     tensor(y.data(), output.reorder<"row", "column">()));

  return example::check(rows, columns, [&](int row, int column) {
    return y[output.offset({column, row})] == x[input.offset({row, column})];
  });
}
