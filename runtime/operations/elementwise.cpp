// Reduces an elementwise problem to its fewest dimensions, and cuts it into launches.
#include <algorithm>
#include <array>

#include "../jit/spelling.hpp"
#include "../refusal.hpp"
#include "layout.hpp"
#include "streaming.hpp"

namespace pleat {
namespace detail {
namespace {

struct Dimension {
  int64 length;
  std::array<int64, 3> strides;  // Of the two inputs and the result.
};
using Dimensions = std::array<Dimension, ElementwiseWork::rank>;

constexpr int rank = ElementwiseWork::rank;
constexpr int last = rank - 1;
constexpr const char* tensor_names[] = {"the first input", "the second input", "the result"};

struct Variety {
  const char* name;
  Contiguous layout;
  std::array<int, 3> contiguous_along;  // For each tensor, or -1.
  OperationInstances::Maker<ElementwiseWork> OperationInstances::* maker;
  const char* stand_in;
};

constexpr Variety varieties[] = {
    {"vectors", Contiguous::all, {last, last, last}, &OperationInstances::vectors, "scalars"},
    {"vectors_but_one", Contiguous::all_but_b, {last, -1, last}, &OperationInstances::vectors_but_b, "scalars"},
    {"transposing_vectors",
     Contiguous::transposed,
     {last - 1, -1, last},
     &OperationInstances::transposing_vectors,
     "transposing_scalars"},
    {"transposing_scalars",
     Contiguous::transposed,
     {last - 1, -1, last},
     &OperationInstances::transposing_scalars,
     "scalars"},
    {"scalars", Contiguous::none, {-1, -1, -1}, &OperationInstances::scalars, "scalars"},
};

const Variety& variety_named(const std::string& name) { return *std::ranges::find(varieties, name, &Variety::name); }

int64 broadcast_stride(const TensorGeometry& input, std::size_t from_end) {
  if (from_end >= input.lengths.size()) return 0;
  const std::size_t d = input.lengths.size() - 1 - from_end;
  return input.lengths[d] == 1 ? 0 : input.strides[d];
}

// In the order of the result's memory, with neighbours joined where every tensor allows it, and ones in front.
Dimensions simplified(const OperationGeometry& tensors) {
  std::vector<Dimension> all;
  const Shape& lengths = tensors.result.lengths;
  for (std::size_t i = 0; i < lengths.size() && tensors.result.span > 0; ++i) {
    const int64 length = lengths[lengths.size() - 1 - i];
    if (length == 1) continue;
    all.push_back({length,
                   {broadcast_stride(tensors.first, i), broadcast_stride(tensors.second, i),
                    broadcast_stride(tensors.result, i)}});
  }
  std::ranges::sort(all, {}, [](const Dimension& dimension) { return dimension.strides[2]; });

  Dimensions joined;
  joined.fill({1, {}});
  int place = rank;
  for (const Dimension& outer : all) {
    const auto follows = [&](int t) { return outer.strides[t] == joined[place].strides[t] * joined[place].length; };
    if (place < rank && follows(0) && follows(1) && follows(2)) {
      joined[place].length *= outer.length;
    } else {
      joined[--place] = outer;
    }
  }
  return joined;
}

std::string objection_to(const Variety& variety, const Dimensions& piece, Function function, int width) {
  if (variety.layout == Contiguous::transposed && function != Function::copy) return "It only copies.";
  if (variety.layout == Contiguous::all_but_b && !is_binary(function)) return "It is for functions of two inputs.";
  for (int t = 0; t < 3; ++t) {
    const int along = variety.contiguous_along[t];
    if (along < 0 || (t == 1 && !is_binary(function))) continue;
    if (piece[along].strides[t] != 1) {
      return sentence("It needs ", tensor_names[t], " to be contiguous along ",
                      along == last ? "the result's innermost dimension." : "another dimension than the result.");
    }
    for (int d = 0; d < rank; ++d) {
      const int64 number = d == along ? piece[d].length : piece[d].strides[t];
      if (number % width == 0) continue;
      return sentence("Its vectors have ", width, " elements, but ", tensor_names[t], " has a ",
                      d == along ? "run" : "stride", " of ", number, ".");
    }
  }
  return {};
}

class Mapped final : public Streaming {
 public:
  Mapped(const Elementwise& problem, const OperationGeometry& tensors, const Device& device,
         const ElementwiseOptions& options);

 private:
  [[nodiscard]] std::vector<std::string> kernels() const override;
  [[nodiscard]] std::string objection(const std::string& kernel, int width) const override {
    return objection_to(variety_named(kernel), first_piece(width), function_, width);
  }
  void lay_out(Planned& planned) const override;

  [[nodiscard]] Dimensions first_piece(int width) const;
  void add_piece(const Dimensions& piece, const std::array<int64, 3>& offsets, Planned& planned) const;

  Function function_;
  bool swapped_ = false;  // The kernels take b first, because it is contiguous and a is not.
  bool empty_;
  Dimensions dimensions_;
  std::array<int64, 3> offsets_;
  OperandRules rules_;
};

Mapped::Mapped(const Elementwise& problem, const OperationGeometry& tensors, const Device& device,
               const ElementwiseOptions& options)
    : Streaming(device, problem.type, "elementwise", options),
      function_(problem.function),
      empty_(tensors.result.span == 0),
      dimensions_(simplified(tensors)),
      offsets_{problem.a.offset, is_binary(function_) ? problem.b.offset : 0, problem.result.offset},
      rules_(rules_of(problem, tensors)) {
  // Such as "add 64:1024,0,1024 1024:1,1,1": each dimension's length and strides.
  keys_[0].layout = "strided";
  keys_[0].problem = function_names[static_cast<int>(function_)];
  for (const auto& [length, strides] : dimensions_) {
    if (length > 1) keys_[0].problem += sentence(" ", length, ":", strides[0], ",", strides[1], ",", strides[2]);
  }

  swapped_ = dimensions_[last].strides[0] != 1 && dimensions_[last].strides[1] == 1;
  if (swapped_) {
    for (Dimension& dimension : dimensions_) std::swap(dimension.strides[0], dimension.strides[1]);
    std::swap(offsets_[0], offsets_[1]);
  }
  // Where a is contiguous along another dimension than the result, that one goes next to it.
  const auto outer_end = dimensions_.begin() + last;
  const auto across = std::find_if(dimensions_.begin(), outer_end, [](const auto& d) { return d.strides[0] == 1; });
  if (across != outer_end) std::rotate(across, across + 1, outer_end);
}

std::vector<std::string> Mapped::kernels() const {
  std::vector<std::string> names;
  for (const Variety& variety : varieties) names.emplace_back(variety.name);
  return names;
}

Dimensions Mapped::first_piece(int width) const {
  std::vector<TensorGeometry> tensors(3, {{}, {}, 0, element_bytes_});
  for (int t = 0; t < 3; ++t) {
    for (const auto& [length, strides] : dimensions_) {
      tensors[t].lengths.push_back(length);
      tensors[t].strides.push_back(strides[t]);
    }
  }
  const Shape lengths = piece_lengths(tensors);
  Dimensions piece = dimensions_;
  for (int d = 0; d < rank; ++d) piece[d].length = lengths[d];
  // One long run keeps its vectors, and leaves its tail to a second launch.
  constexpr int64 long_run = 1 << 16;
  if (dimensions_[last - 1].length == 1 && lengths[last] >= long_run) piece[last].length -= lengths[last] % width;
  return piece;
}

void Mapped::add_piece(const Dimensions& piece, const std::array<int64, 3>& offsets, Planned& planned) const {
  ElementwiseWork work{{}, {}, {}, {}, function_, swapped_, planned.configuration.threads};
  for (int d = 0; d < rank; ++d) {
    // The stride of a dimension with one index may be of any size.
    const auto stride = [&](int t) { return piece[d].length > 1 ? static_cast<int>(piece[d].strides[t]) : 0; };
    work.lengths[d] = static_cast<int>(piece[d].length);
    work.a[d] = stride(0);
    work.b[d] = stride(1);
    work.result[d] = stride(2);
  }
  const Variety& variety = variety_named(planned.configuration.kernel);
  const int width = width_of(planned.configuration);
  const Step stand_in{.launcher = (instances_.*variety_named(variety.stand_in).maker)(work),
                      .source = {Place::source, offsets[0] * element_bytes_},
                      .second = {Place::second, offsets[1] * element_bytes_},
                      .result = {Place::result, offsets[2] * element_bytes_}};
  if (!objection_to(variety, piece, function_, width).empty()) return add_step(planned, stand_in);
  add_step(planned, stand_in, [&] {
    if (!key().specialized) return (instances_.*variety.maker)(work);
    return specialized(
        {"operations/elementwise_recipe.hpp",
         sentence("ElementwiseRecipe<", instances_.type_spelling, ", ", spelled(variety.layout), ", ", width, ">"),
         spelled(work)},
        planned);
  });
}

void Mapped::lay_out(Planned& planned) const {
  const auto& along = variety_named(planned.configuration.kernel).contiguous_along;
  const auto needs = [&](int t) {
    return along[t] < 0 || (t == 1 && !is_binary(function_)) ? 1 : planned.configuration.vector_bytes;
  };
  planned.routes = {{{needs(0), needs(1), needs(2)}}, {}};
  planned.rules = rules_;
  if (swapped_) planned.reads = {1, 0};
  for (int t = 0; t < 3; ++t) planned.offsets[t] = offsets_[t] * element_bytes_;

  const Dimensions first = first_piece(width_of(planned.configuration));
  std::array<int64, rank> origin{};
  for (int carried = empty_ ? -1 : 0; carried >= 0;) {
    Dimensions piece = first;
    std::array<int64, 3> offsets{};
    for (int d = 0; d < rank; ++d) {
      piece[d].length = std::min(first[d].length, dimensions_[d].length - origin[d]);
      for (int t = 0; t < 3; ++t) offsets[t] += origin[d] * piece[d].strides[t];
    }
    add_piece(piece, offsets, planned);
    for (carried = last; carried >= 0; origin[carried--] = 0) {
      origin[carried] += first[carried].length;
      if (origin[carried] < dimensions_[carried].length) break;
    }
  }
}

}  // namespace

std::unique_ptr<Operation> operation_of(const Elementwise& problem, const Device& device,
                                        const ElementwiseOptions& options) {
  return std::make_unique<Mapped>(problem, tensors_of(problem), device, options);
}

}  // namespace detail

ElementwisePlan::ElementwisePlan(const Elementwise& problem, const Device& device, const ElementwiseOptions& options)
    : AnyPlan(detail::operation_of(problem, device, options)->plan()) {}

void ElementwisePlan::run(const ElementwiseOperands& operands, void* stream) const {
  planned_->run({operands.a, operands.b}, {.result = operands.result}, 0, stream);
}

std::vector<KernelVerdict> consider_kernels(const Elementwise& problem, const Device& device,
                                            const ElementwiseOptions& options) {
  return detail::operation_of(problem, device, options)->verdicts();
}

}  // namespace pleat
