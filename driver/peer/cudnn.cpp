#include "cudnn.hpp"

#include <algorithm>
#include <array>

#include "cudnn_backend.hpp"
#include "driver/harness/memory.hpp"
#include "driver/harness/text.hpp"

namespace pleat::driver {
namespace {

using cudnn::Descriptor;

constexpr std::size_t most_engines = 10;  // PyTorch's cudnn.benchmark_limit
constexpr int most_suggestions = 64;
// CUDNN_ATTR_EXECUTION_PLAN_HANDLE, whose name newer headers deprecate. Older libraries need it.
constexpr auto plan_handle = static_cast<cudnnBackendAttributeName_t>(400);

// cuDNN's y = convolution(x, w), whose three operations each compute one tensor from the other two.
struct Operation {
  cudnnBackendDescriptorType_t type;
  cudnnBackendAttributeName_t x, w, y, convolution, alpha, beta;
};

constexpr Operation computes_y{CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA};
constexpr Operation computes_x{CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA};
constexpr Operation computes_w{CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA};

// cuDNN's ids for the input, the filter, the output and a scale.
constexpr std::array<std::int64_t, 4> tensor_ids{1, 2, 3, 4};
constexpr std::int64_t unstored_id = 5;  // The sums, on their way to the scale.

Descriptor describe_tensor(const TensorGeometry& tensor, DataType type, std::int64_t id) {
  const cudnnDataType_t number = type == DataType::e4m3      ? CUDNN_DATA_FP8_E4M3
                                 : type == DataType::e5m2    ? CUDNN_DATA_FP8_E5M2
                                 : tensor.element_bytes == 1 ? CUDNN_DATA_INT8
                                 : type == DataType::int8    ? CUDNN_DATA_INT32
                                 : type == DataType::fp16    ? CUDNN_DATA_HALF
                                 : type == DataType::bf16    ? CUDNN_DATA_BFLOAT16
                                                             : CUDNN_DATA_FLOAT;
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, number)
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, tensor.lengths)
      .set(CUDNN_ATTR_TENSOR_STRIDES, tensor.strides)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, id)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, 32)
      .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, id == unstored_id)
      .finalize();
}

Descriptor describe_convolution(const Convolution& problem) {
  const auto of_each_axis = [&](std::int64_t Axis::* member) {
    Shape values;
    for (const Axis& axis : problem.axes) values.push_back(axis.*member);
    return values;
  };
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE,
           problem.type == DataType::int8 ? CUDNN_DATA_INT32 : CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, std::ssize(problem.axes))
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, of_each_axis(&Axis::pad_left))
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, of_each_axis(&Axis::pad_right))
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, of_each_axis(&Axis::dilation))
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, of_each_axis(&Axis::stride))
      .finalize();
}

Descriptor describe_scaling(const Descriptor& sums, const Descriptor& output, std::size_t rank) {
  const Descriptor product = Descriptor(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
                                 .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, CUDNN_POINTWISE_MUL)
                                 .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
                                 .finalize();
  const TensorGeometry scalar{Shape(rank, 1), Shape(rank, 1), 1, sizeof(float)};
  return Descriptor(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, product)
      .set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, sums)
      .set(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, describe_tensor(scalar, DataType::fp32, tensor_ids[3]))
      .set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, output)
      .finalize();
}

// A `scaled` graph multiplies the convolution by one number.
Descriptor describe_graph(Convolution problem, Direction direction, bool scaled) {
  if (problem.axes.size() == 1) problem.axes.insert(problem.axes.begin(), Axis{});
  const Geometry geometry = geometry_of(problem);
  const Descriptor input = describe_tensor(geometry.input, problem.type, tensor_ids[0]);
  const Descriptor filter = describe_tensor(geometry.filter, problem.type, tensor_ids[1]);
  const Descriptor output = describe_tensor(
      geometry.output, detail::is_fp8(problem.type) ? problem.result_type.value_or(DataType::fp16) : problem.type,
      tensor_ids[2]);

  const TensorGeometry unstored{geometry.output.lengths, geometry.output.strides, 0, sizeof(float)};
  const Descriptor sums = scaled ? describe_tensor(unstored, DataType::fp32, unstored_id) : output;

  // A transposed problem's input is y, and its output x.
  const Operation& names = direction == Direction::weight_gradient                   ? computes_w
                           : (direction == Direction::forward) == problem.transposed ? computes_x
                                                                                     : computes_y;
  const Descriptor operation = Descriptor(names.type)
                                   .set(names.x, problem.transposed ? sums : input)
                                   .set(names.w, filter)
                                   .set(names.y, problem.transposed ? input : sums)
                                   .set(names.convolution, describe_convolution(problem))
                                   .set(names.alpha, CUDNN_TYPE_FLOAT, 1.0F)
                                   .set(names.beta, CUDNN_TYPE_FLOAT, 0.0F)
                                   .finalize();
  std::vector operations{operation};
  if (scaled) operations.push_back(describe_scaling(sums, output, unstored.lengths.size()));
  return Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operations)
      .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, cudnn::handle())
      .finalize();
}

std::vector<Descriptor> suggestions(const Descriptor& graph, cudnnBackendHeurMode_t mode) {
  return Descriptor(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
      .set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode)
      .finalize()
      .get_parts(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, most_suggestions);
}

bool keeps_precision(const Descriptor& configuration, const Convolution& problem) {
  const Descriptor engine =
      configuration.get_parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
  const auto notes = engine.get<cudnnBackendNumericalNote_t>(
      CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  const bool true_fp32 = problem.type == DataType::fp32 && problem.math != Math::tf32;
  return std::ranges::none_of(notes, [&](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS || (true_fp32 && note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  });
}

// Only a scaled graph has a `scale`.
Candidate build_engine(const Descriptor& configuration, Direction direction, const std::shared_ptr<Memory>& scale) {
  const Descriptor plan = Descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
                              .set(plan_handle, CUDNN_TYPE_HANDLE, cudnn::handle())
                              .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration)
                              .finalize();
  const auto run = [plan, direction, scale](const Operands& operands, void* stream) {
    const std::array<const void*, 4> tensors{
        direction == Direction::data_gradient ? operands.result : operands.input,
        direction == Direction::weight_gradient ? operands.result : operands.filter,
        direction == Direction::forward ? operands.result : operands.output_gradient, scale ? scale->data() : nullptr};
    const std::int64_t count = scale ? 4 : 3;
    plan.execute(Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                     .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, std::span(tensor_ids).first(count))
                     .set_array(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, count, &tensors)
                     .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, operands.workspace)
                     .finalize(),
                 stream);
  };
  const auto workspace = plan.get<std::int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1);
  return {run, static_cast<std::size_t>(workspace.at(0))};
}

std::vector<Candidate> engines_for(const Convolution& problem, Direction direction,
                                   const std::shared_ptr<Memory>& scale) {
  const Descriptor graph = describe_graph(problem, direction, scale != nullptr);
  std::vector<Candidate> engines;
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_INSTANT, CUDNN_HEUR_MODE_FALLBACK}) {
    for (const Descriptor& configuration : suggestions(graph, mode)) {
      if (!keeps_precision(configuration, problem)) continue;
      try {
        engines.push_back(build_engine(configuration, direction, scale));
      } catch (const Error&) {
        continue;  // The heuristics also suggest engines that turn the problem down.
      }
      if (engines.size() == most_engines) return engines;
    }
  }
  return engines;
}

}  // namespace

std::string cudnn_version() {
  const std::size_t version = cudnn::version();
  return text("cuDNN {}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

std::vector<Candidate> cudnn_engines(const Convolution& problem, Direction direction) {
  std::vector<Candidate> engines = engines_for(problem, direction, nullptr);
  if (!engines.empty() || !detail::is_fp8(problem.type)) return engines;
  // Its run-time compiled engines for fp8 expect a scale.
  const float one = 1;
  const auto scale = std::make_shared<Memory>(true, sizeof(one));
  scale->upload(&one);
  return engines_for(problem, direction, scale);
}

}  // namespace pleat::driver
