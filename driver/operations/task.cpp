#include "task.hpp"

#include "driver/harness/text.hpp"
#include "driver/input/job.hpp"
#include "driver/peer/copy.hpp"
#include "driver/peer/cublas.hpp"
#include "reference/operations.hpp"
#include "runtime/operations/layout.hpp"
#include "runtime/operations/work.hpp"
#include "runtime/planner.hpp"

namespace pleat::driver {
namespace {

// A trial's operands point at their first elements, and a plan's `offset` elements before.
template <class Void>
Void* backed_up(Void* first, const TrialSetup::Tensor& tensor) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
  return static_cast<Byte*>(first) - tensor.offset * tensor.geometry.element_bytes;
}

template <class Problem, class Plan, class Options>
class TaskOf final : public Task {
 public:
  static constexpr bool is_product = requires(Options options) { options.workspace_limit; };

  TaskOf(const Problem& problem, const Device& on, const TaskOptions& options)
      : Task(on), problem_(problem), options_{.specialize = options.specialize, .db = options.db} {
    setup.type = problem.type;
    setup.definition = [problem](const reference::Sources& sources) { return reference::define(problem, sources); };
    if constexpr (is_product) {
      options_.workspace_limit = options.workspace_limit;
      setup.reads_result = problem.beta != 0;
    }
  }

  [[nodiscard]] std::vector<KernelVerdict> kernels() const override {
    return consider_kernels(problem_, device, options_);
  }

  [[nodiscard]] Runnable plan(const std::string& kernel) const override {
    Options options = options_;
    options.kernel = kernel;
    return runnable(Plan(problem_, device, options));
  }

  [[nodiscard]] detail::Key key() const override { return operation()->key(); }

  [[nodiscard]] std::vector<detail::Configuration> candidates() const override { return operation()->candidates(); }

  [[nodiscard]] Runnable plan(const detail::Configuration& configuration) const override {
    return runnable(Plan(operation()->plan(configuration)));
  }

  [[nodiscard]] PeerTime time_peer([[maybe_unused]] Trial& trial, std::optional<int> launches) const override {
    if constexpr (is_product) {
      return time_cublas(trial, cublas_calls(problem_), launches);
    } else {
      return time_copy(device, static_cast<std::size_t>(bytes() / 2), launches);
    }
  }

 private:
  [[nodiscard]] std::unique_ptr<detail::Operation> operation() const {
    return detail::operation_of(problem_, device, options_);
  }

  [[nodiscard]] Runnable runnable(const Plan& made) const {
    const auto run = [made, tensors = setup](const Operands& operands, void* stream) {
      const void* first = backed_up(operands.input, *tensors.input);
      const void* second = tensors.filter ? backed_up(operands.filter, *tensors.filter) : nullptr;
      void* result = backed_up(operands.result, tensors.result);
      if constexpr (std::is_same_v<Plan, GemmPlan>) {
        made.run({first, second, result, operands.workspace, operands.workspace_bytes, operands.scales}, stream);
      } else if constexpr (is_product) {
        made.run({first, second, result, operands.workspace, operands.workspace_bytes}, stream);
      } else {
        made.run({first, second, result}, stream);
      }
    };
    Runnable ready{made.kernel(), made.provenance(), {run}};
    if constexpr (is_product) ready.candidate.workspace_bytes = made.workspace_bytes();
    return ready;
  }

  Problem problem_;
  Options options_;
};

double elements_of(const TensorGeometry& tensor) {
  double count = 1;
  for (const std::int64_t length : tensor.lengths) count *= static_cast<double>(length);
  return count;
}

// As (batch, rows, columns). The library has found that its span fits.
TrialSetup::Tensor matrix(const char* name, const MatrixProduct& product, const MatrixLayout& layout, std::int64_t rows,
                          std::int64_t columns) {
  const std::int64_t leading = layout.leading != 0 ? layout.leading : layout.transposed ? rows : columns;
  const std::int64_t apart =
      layout.batch_stride >= 0 ? layout.batch_stride : leading * (layout.transposed ? columns : rows);
  TensorGeometry tensor{{apart == 0 ? std::min<std::int64_t>(product.batch, 1) : product.batch, rows, columns},
                        {apart, layout.transposed ? 1 : leading, layout.transposed ? leading : 1},
                        0,
                        detail::facts_of(product.type).bytes};
  if (elements_of(tensor) > 0) {
    tensor.span = 1;
    for (int d = 0; d < 3; ++d) tensor.span += (tensor.lengths[d] - 1) * tensor.strides[d];
  }
  return {name, tensor, layout.offset};
}

char letter_of(const MatrixLayout& layout) { return layout.transposed ? 'T' : 'N'; }

}  // namespace

double Task::bytes() const {
  const double inputs = elements_of(setup.input->geometry) + (setup.filter ? elements_of(setup.filter->geometry) : 0);
  const TensorGeometry& result = setup.result.geometry;
  return inputs * setup.input->geometry.element_bytes +
         elements_of(result) * (setup.reads_result ? 2 : 1) * result.element_bytes;
}

std::unique_ptr<Task> task_of(const MatrixProduct& product, const Device& device, const TaskOptions& options) {
  const auto& [m, n, k, batch, type, math, a, b, c, alpha, beta, result_type, scales] = product;
  auto task = std::make_unique<TaskOf<MatrixProduct, GemmPlan, GemmOptions>>(product, device, options);
  std::ignore = task->kernels();  // It validates the product.
  task->name = text("m{}_n{}_k{}{}", m, n, k, batch == 1 ? "" : text("_b{}", batch));
  task->layout = {letter_of(a), letter_of(b)};
  task->math = math;
  task->setup.input = matrix("matrix A", product, a, m, k);
  task->setup.filter = matrix("matrix B", product, b, k, n);
  task->setup.result = matrix("matrix C", product, c, m, n);
  task->setup.result.geometry.lengths[0] = batch;
  task->setup.result.geometry.element_bytes = reference::bytes_of(reference::output_number(type, result_type));
  task->setup.result_type = result_type;
  task->setup.scales = scales;
  task->setup.channels = n;
  task->operations = 2 * elements_of(task->setup.result.geometry) * static_cast<double>(k);
  return task;
}

std::unique_ptr<Task> task_of(const MatrixVectorProduct& product, const Device& device, const TaskOptions& options) {
  const auto [a, x, y] = detail::tensors_of(product);
  auto task = std::make_unique<TaskOf<MatrixVectorProduct, GemvPlan, GemvOptions>>(product, device, options);
  task->name = text("m{}_k{}", product.m, product.k);
  task->layout = letter_of(product.a);
  task->operations = 2 * elements_of(a);
  task->setup.input = {"matrix A", a, product.a.offset};
  task->setup.filter = {"vector x", x, product.x.offset};
  task->setup.result = {"vector y", y, product.y.offset};
  return task;
}

std::unique_ptr<Task> task_of(const Elementwise& problem, const Device& device, const TaskOptions& options) {
  const auto [a, b, result] = detail::tensors_of(problem);
  auto task = std::make_unique<TaskOf<Elementwise, ElementwisePlan, ElementwiseOptions>>(problem, device, options);
  const Layout from = problem.a.format.layout;
  const Layout to = problem.result.format.layout;
  const std::size_t axes = result.lengths.size() - 2;
  task->name = text("{}_{}", detail::function_names[static_cast<int>(problem.function)], joined(result.lengths, "x"));
  task->layout = from == to ? name_of(to, axes) : text("{}>{}", name_of(from, axes), name_of(to, axes));
  task->operations = elements_of(result);
  task->setup.input = {"input a", a, problem.a.offset};
  if (detail::is_binary(problem.function)) task->setup.filter = {"input b", b, problem.b.offset};
  task->setup.result = {"result", result, problem.result.offset};
  return task;
}

}  // namespace pleat::driver
