// Validates a problem, and works out where its tensors' elements lie.
#include <algorithm>
#include <numeric>
#include <pleat/runtime/plan.hpp>
#include <string>

#include "../refusal.hpp"
#include "fp8_rules.hpp"

namespace pleat {
namespace {

using detail::reject;
using std::int64_t;

// Arithmetic on sizes. The limit leaves kernels room to round them up to whole tiles.
class Sizes {
 public:
  explicit Sizes(std::string subject) : subject_(std::move(subject)) {}

  // a + b * c
  [[nodiscard]] int64_t add_product(int64_t a, int64_t b, int64_t c) const {
    int64_t result = 0;
    if (__builtin_mul_overflow(b, c, &result) || __builtin_add_overflow(a, result, &result) ||
        result >= int64_t{1} << 61) {
      reject("The ", subject_, " overflows 64-bit offsets: ", a, " + ", b, " * ", c, " must be less than 2^61.");
    }
    return result;
  }

 private:
  std::string subject_;
};

void require_at_least(int64_t least, int64_t value, const char* what, const char* where = "") {
  if (value < least) reject("The ", what, where, " is ", value, ", but must be at least ", least, ".");
}

void require_channels(const Convolution& problem) {
  require_at_least(0, problem.batch, "batch");
  require_at_least(1, problem.groups, "count of groups");
  for (const auto& [count, what] : {std::pair{problem.in_channels, "count of input channels"},
                                    std::pair{problem.out_channels, "count of output channels"}}) {
    require_at_least(1, count, what);
    if (count % problem.groups != 0) {
      reject("The ", what, " is ", count, ", but must be a multiple of the ", problem.groups, " groups.");
    }
  }
}

void require_enough_to_repeat(const Axis& axis, int64_t input, PaddingMode mode, const char* where) {
  const bool reflects = mode == PaddingMode::reflect;
  const int64_t pad = std::max(axis.pad_left, axis.pad_right);
  if ((reflects || mode == PaddingMode::circular) && pad > input - int64_t{reflects}) {
    reject("The padding", where, " is ", pad, ", but with the mode ",
           reflects ? "reflect must be less" : "circular must be no more", " than the input, ", input, ".");
  }
}

int64_t output_length(const Axis& axis, const Convolution& problem, const char* where) {
  const bool transposed = problem.transposed;
  require_at_least(1, axis.upsample, "upsampling", where);
  require_at_least(1, axis.input, "input", where);
  require_at_least(1, axis.filter, "filter", where);
  require_at_least(1, axis.stride, "stride", where);
  require_at_least(1, axis.dilation, "dilation", where);
  require_at_least(0, axis.pad_left, "leading padding", where);
  require_at_least(0, axis.pad_right, "trailing padding", where);
  require_at_least(0, axis.output_pad, "output padding", where);
  if (!transposed && axis.output_pad != 0) {
    reject("The output padding", where, " is ", axis.output_pad, ", but only a transposed convolution can have any.");
  }
  if (axis.output_pad >= std::max(axis.stride, axis.dilation)) {
    reject("The output padding", where, " is ", axis.output_pad, ", but must be less than the stride or the dilation.");
  }

  const Sizes sizes(std::string("padded length") + where);
  const int64_t reach = sizes.add_product(1, axis.filter - 1, axis.dilation);
  const int64_t padding = sizes.add_product(axis.pad_left, axis.pad_right, 1);
  const int64_t input = sizes.add_product(0, axis.input, axis.upsample);
  require_enough_to_repeat(axis, input, problem.padding_mode, where);
  if (transposed) {
    const int64_t full = sizes.add_product(sizes.add_product(reach, axis.output_pad, 1), input - 1, axis.stride);
    if (full <= padding) {
      reject("The output", where, " would be empty: the padding, ", padding, ", must be less than the ", full,
             " positions that the filter reaches.");
    }
    return full - padding;
  }
  const int64_t padded = sizes.add_product(input, padding, 1);
  if (padded < reach) {
    reject("The output", where, " would be empty: the dilated filter, ", reach, ", must fit in the padded input, ",
           padded, ".");
  }
  return (padded - reach) / axis.stride + 1;
}

Shape packed_strides(const Shape& lengths, Layout layout, const Sizes& sizes) {
  std::vector<int> order(lengths.size());  // Outermost first.
  std::iota(order.begin(), order.end(), 0);
  if (layout == Layout::nhwc) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  if (layout == Layout::chwn) std::rotate(order.begin(), order.begin() + 1, order.end());
  Shape strides(lengths.size());
  int64_t stride = 1;
  for (auto d = order.rbegin(); d != order.rend(); ++d) {
    strides[*d] = stride;
    stride = sizes.add_product(0, stride, std::max<int64_t>(lengths[*d], 1));
  }
  return strides;
}

TensorGeometry place(const std::string& name, Shape lengths, const Format& format, int element_bytes) {
  const Sizes sizes("size of the " + name);
  // Packing also shows that the count of elements fits, which other strides need not.
  TensorGeometry tensor{.lengths = {},
                        .strides = packed_strides(lengths, format.layout, sizes),
                        .span = 1,
                        .element_bytes = element_bytes};
  if (!format.strides.empty()) tensor.strides = format.strides;
  if (tensor.strides.size() != lengths.size()) {
    reject("The ", name, " has ", tensor.strides.size(), " strides, but needs one for each of its ", lengths.size(),
           " dimensions.");
  }
  for (std::size_t d = 0; d < lengths.size(); ++d) {
    if (tensor.strides[d] < 0)
      reject("A stride of the ", name, " is ", tensor.strides[d], ", but must not be negative.");
    tensor.span = sizes.add_product(tensor.span, std::max<int64_t>(lengths[d] - 1, 0), tensor.strides[d]);
  }
  if (lengths[0] == 0) tensor.span = 0;
  tensor.lengths = std::move(lengths);
  return tensor;
}

}  // namespace

Geometry geometry_of(const Convolution& problem) {
  const std::size_t rank = problem.axes.size();
  if (rank < 1 || rank > 3) reject("The count of spatial axes is ", rank, ", but must be 1, 2 or 3.");
  require_channels(problem);
  if (problem.transposed && problem.padding_mode != PaddingMode::zeros)
    reject("The padding mode is not zeros, which is all that a transposed convolution can have.");

  Shape input{problem.batch, problem.in_channels};
  Shape output{problem.batch, problem.out_channels};
  Shape filter = problem.transposed ? Shape{problem.in_channels, problem.out_channels / problem.groups}
                                    : Shape{problem.out_channels, problem.in_channels / problem.groups};
  constexpr const char* names[] = {"'s depth", "'s height", "'s width"};
  for (std::size_t a = 0; a < rank; ++a) {
    input.push_back(problem.axes[a].input);
    filter.push_back(problem.axes[a].filter);
    output.push_back(output_length(problem.axes[a], problem, names[3 - rank + a]));
  }
  const int bytes = detail::facts_of(problem.type).bytes;
  return {
      place("input", std::move(input), problem.input, bytes), place("filter", std::move(filter), problem.filter, bytes),
      place("output", std::move(output), problem.output, detail::result_bytes_of(problem.type, problem.result_type))};
}

std::pair<TensorGeometry, TensorGeometry> input_parts(const Convolution& problem, const Prologue& prologue) {
  const TensorGeometry whole = geometry_of(problem).input;
  const int64_t joined = prologue.joined_channels;
  if (joined == 0) return {whole, {.lengths = {}, .strides = {}, .element_bytes = whole.element_bytes}};
  if (joined < 0 || joined >= problem.in_channels) {
    reject("The count of joined channels is ", joined, ", but must be from 0 to ", problem.in_channels - 1,
           ", so that the input keeps one.");
  }
  const auto part = [&](const char* name, int64_t channels, const Format& format) {
    Shape lengths = whole.lengths;
    lengths[1] = channels;
    return place(name, std::move(lengths), format, whole.element_bytes);
  };
  return {part("input", problem.in_channels - joined, problem.input), part("joined input", joined, prologue.joined)};
}

}  // namespace pleat
