#include "layout.hpp"

#include <algorithm>
#include <numeric>

#include "refusal.hpp"
#include "work.hpp"

namespace pleat::detail {
namespace {

constexpr int64 most_elements = int64{1} << 38;  // More than any device holds, and few enough to list the pieces of.

int element_bytes_of(DataType type) {
  if (type == DataType::int8) reject("The type must be fp32, fp16 or bf16: only a convolution takes int8.");
  if (is_fp8(type)) reject("The type must be fp32, fp16 or bf16: only a convolution or a GEMM takes fp8.");
  return facts_of(type).bytes;
}

void require_within(int64 least, int64 value, const char* what, const char* tensor) {
  if (value >= least && value <= most_elements) return;
  reject("The ", what, " of ", tensor, " is ", value, ", but must be from ", least, " to 2^38.");
}

// a + b * c
int64 add_product(int64 a, int64 b, int64 c, const char* tensor) {
  if (b != 0 && c > (most_elements - a) / b) {
    reject("The span of ", tensor, " reaches ", a, " + ", b, " * ", c, " elements, but must be at most 2^38.");
  }
  return a + b * c;
}

TensorGeometry measured(Shape lengths, Shape strides, int64 offset, DataType type, const char* name) {
  require_within(0, offset, "offset", name);
  for (const int64 length : lengths) require_within(0, length, "length", name);
  for (const int64 stride : strides) require_within(0, stride, "stride", name);
  int64 span = std::ranges::count(lengths, 0) == 0 ? 1 : 0;
  for (std::size_t d = 0; d < lengths.size() && span > 0; ++d)
    span = add_product(span, lengths[d] - 1, strides[d], name);
  return {std::move(lengths), std::move(strides), span, element_bytes_of(type)};
}

Shape packed_strides(const Shape& lengths, Layout layout, const char* name) {
  std::vector<int> order(lengths.size());  // Outermost first.
  std::iota(order.begin(), order.end(), 0);
  if (layout != Layout::nchw && order.size() > 1) {
    const auto moved = order.begin() + (layout == Layout::nhwc ? 1 : 0);
    std::rotate(moved, moved + 1, order.end());
  }
  Shape strides(lengths.size());
  int64 stride = 1;
  for (std::size_t i = order.size(); i-- > 0;) {
    require_within(0, lengths[order[i]], "length", name);
    strides[order[i]] = stride;
    stride = add_product(0, stride, lengths[order[i]], name);
  }
  return strides;
}

TensorGeometry measured(const TensorLayout& tensor, DataType type, const char* name) {
  const auto& [lengths, format, offset] = tensor;
  if (lengths.size() > ElementwiseWork::rank) {
    reject("The rank of ", name, " is ", lengths.size(), ", but must be at most ", ElementwiseWork::rank, ".");
  }
  if (!format.strides.empty() && format.strides.size() != lengths.size()) {
    reject("There are ", format.strides.size(), " strides for ", name, ", but must be one for each of its ",
           lengths.size(), " dimensions.");
  }
  return measured(lengths, format.strides.empty() ? packed_strides(lengths, format.layout, name) : format.strides,
                  offset, type, name);
}

void require_broadcasts(const Shape& input, const Shape& result, const char* name) {
  if (input.size() > result.size()) {
    reject("The rank of ", name, " is ", input.size(), ", but must be at most the result's, ", result.size(), ".");
  }
  for (std::size_t d = 0; d < input.size(); ++d) {
    const int64 wanted = result[d + result.size() - input.size()];
    if (input[d] == wanted || input[d] == 1) continue;
    reject("Dimension ", d, " of ", name, " has the length ", input[d], ", but must have 1 or the result's, ", wanted,
           ".");
  }
}

// Whether the input, broadcast, has the result's strides.
bool lies_as(const TensorGeometry& input, const TensorGeometry& result) {
  const std::size_t lacking = result.lengths.size() - input.lengths.size();
  for (std::size_t d = 0; d < result.lengths.size(); ++d) {
    if (result.lengths[d] == 1) continue;
    if (d < lacking || input.lengths[d - lacking] == 1 || input.strides[d - lacking] != result.strides[d]) return false;
  }
  return true;
}

}  // namespace

OperationGeometry tensors_of(const Elementwise& problem) {
  if (problem.function < Function::copy || problem.function > Function::maximum) {
    reject("The function is number ", static_cast<int>(problem.function), ", but must be one that Function names.");
  }
  OperationGeometry tensors{
      .first = measured(problem.a, problem.type, "a"),
      .second = measured(is_binary(problem.function) ? problem.b : TensorLayout{}, problem.type, "b"),
      .result = measured(problem.result, problem.type, "the result")};
  require_broadcasts(tensors.first.lengths, tensors.result.lengths, "a");
  require_broadcasts(tensors.second.lengths, tensors.result.lengths, "b");
  check_writable(placement_of("result", tensors.result));
  return tensors;
}

OperationGeometry tensors_of(const MatrixVectorProduct& product) {
  const auto& [m, k, type, a, x, y, alpha, beta] = product;
  require_within(0, m, "length m", "A");
  require_within(0, k, "length k", "A");
  require_within(1, x.increment, "increment", "x");
  require_within(1, y.increment, "increment", "y");
  const int64 row = a.transposed ? m : k;
  if (a.leading != 0) require_within(row, a.leading, "leading dimension", "A");
  const int64 leading = a.leading != 0 ? a.leading : row;
  return {measured({m, k}, a.transposed ? Shape{1, leading} : Shape{leading, 1}, a.offset, type, "A"),
          measured({k}, {x.increment}, x.offset, type, "x"), measured({m}, {y.increment}, y.offset, type, "y")};
}

OperandRules rules_of(const Elementwise& problem, const OperationGeometry& tensors) {
  const auto input = [&](const char* name, const TensorGeometry& tensor, int64 offset) {
    Placement placement = placement_of(name, tensor, offset);
    placement.may_be_result = lies_as(tensor, tensors.result);
    return placement;
  };
  return {placement_of("result", tensors.result, problem.result.offset),
          {input("input a", tensors.first, problem.a.offset),
           is_binary(problem.function) ? input("input b", tensors.second, problem.b.offset) : Placement{}}};
}

OperandRules rules_of(const MatrixVectorProduct& product, const OperationGeometry& tensors,
                      std::size_t workspace_bytes) {
  const bool reads = product.alpha != 0;
  return {placement_of("vector y", tensors.result, product.y.offset),
          {reads ? placement_of("matrix A", tensors.first, product.a.offset) : Placement{},
           reads ? placement_of("vector x", tensors.second, product.x.offset) : Placement{}},
          workspace_bytes};
}

Shape piece_lengths(const std::vector<TensorGeometry>& tensors) {
  constexpr int64 granule = 64;  // Pieces that start at its multiples keep their alignment.
  Shape lengths = tensors.front().lengths;
  for (int64& length : lengths) length = std::min(length, int64{1} << 30);
  for (const TensorGeometry& tensor : tensors) {
    while (true) {
      Shape reaches(lengths.size());
      for (std::size_t d = 0; d < lengths.size(); ++d)
        reaches[d] = std::max<int64>(lengths[d] - 1, 0) * tensor.strides[d];
      if (std::accumulate(reaches.begin(), reaches.end(), int64{1}) * tensor.element_bytes < int64{1} << 31) break;
      int64& longest = lengths[std::ranges::max_element(reaches) - reaches.begin()];
      longest = round_up(ceil_div(longest, 2), longest > 4 * granule ? granule : 1);
    }
  }
  return lengths;
}

}  // namespace pleat::detail
