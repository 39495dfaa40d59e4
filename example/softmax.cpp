// The softmax of each row of a matrix. A block holds a row in its registers, and reduces it twice.
#include <pleat/tensor_operation/block/reduce.hpp>
#include <pleat/tensor_operation/copy/window.hpp>

#include "support.hpp"

using namespace pleat;

// 128 threads share a row of up to 1,024 elements, in patches of 4.
constexpr auto grid = packed(dim<"row">(1_c), dim<"column">(128_c)).merge<"thread", "row", "column">();
using Shape = CopyShape<Extents<1, 1024>, Extents<1, 4>, decltype(grid)>;

template <class Source, class Target>
struct Softmax {
  static constexpr int threads = Shape::threads;
  static constexpr int shared_bytes = block_reduce_bytes<threads, float>;
  Source source;
  Target target;

  PLEAT_DEVICE void operator()(char* shared) const {
    auto row = Window<Shape, Source>(source, {block_index(), 0}, thread_index()).load_or(-INFINITY);

    float greatest = -INFINITY;
    for (int i = 0; i < Shape::elements; ++i) greatest = Maximum{}(greatest, row[i]);
    greatest = block_reduce<threads>(greatest, Maximum{}, shared);

    float sum = 0;
    for (int i = 0; i < Shape::elements; ++i) {
      row.set(i, expf(row[i] - greatest));
      sum += row[i];
    }
    sum = block_reduce<threads>(sum, Plus{}, shared);

    for (int i = 0; i < Shape::elements; ++i) row.set(i, row[i] / sum);
    Window<Shape, Target>(target, {block_index(), 0}, thread_index()).store(row);
  }
};

int main() {
  const int rows = 3, classes = 1000;
  const auto matrix = packed(dim<"row">(rows), dim<"class">(multiple_of<4>(classes)));
  const example::Memory<float> x(matrix.span()), y(matrix.span());
  for (int i = 0; i < matrix.span(); ++i) x.data()[i] += 100;  // As they are, these would overflow.

  example::run<Softmax>(rows, tensor(x.data(), matrix), tensor(y.data(), matrix));

  return example::check(rows, classes, [&](int row, int column) {
    const auto power = [&](int at) { return std::exp(double{x[matrix.offset({row, at})]}); };
    double sum = 0;
    for (int other = 0; other < classes; ++other) sum += power(other);
    return example::close(y[matrix.offset({row, column})], power(column) / sum, 1e-5);
  });
}
