#include <algorithm>

#include "../refusal.hpp"
#include "fp8_rules.hpp"
#include "product.hpp"
#include "tasks.hpp"

namespace pleat {
namespace detail {
namespace {

// Such as "m64 n64 k32 b8 lda40".
std::string problem_name(const MatrixProduct& product) {
  std::string name = sentence("m", product.m, " n", product.n, " k", product.k);
  if (product.batch != 1) name += sentence(" b", product.batch);
  for (const auto& [layout, letter] : {std::pair{product.a, "a"}, {product.b, "b"}, {product.c, "c"}}) {
    if (layout.leading != 0) name += sentence(" ld", letter, layout.leading);
    if (layout.batch_stride >= 0) name += sentence(" stride", letter, layout.batch_stride);
  }
  if (product.alpha == 0) name += " alpha0";
  name += result_in_key(product.type, product.result_type);
  return product.beta == 0 ? name : name + " beta";
}

Key key_of(const MatrixProduct& product, bool specialized) {
  std::string layout{product.a.transposed ? 'T' : 'N', product.b.transposed ? 'T' : 'N'};
  if (product.c.transposed) layout += 'T';
  return {"gemm", facts_of(product.type, product.math).name, layout, problem_name(product), specialized};
}

// A GEMM's own kernels need whole vectors, and in tf32 one form. A convolution's can gather or copy any operand, so a
// product that would lose its matrix units gets those too.
class MatricesProduct final : public Product {
 public:
  MatricesProduct(const MatrixProduct& product, const ProductTask& task, const Device& device,
                  const GemmOptions& options)
      : Product(task.task, device, {key_of(product, options.specialize)},
                {.fusion = {.alpha = product.alpha, .beta = product.beta, .scales = product.scales},
                 .workspace_limit = options.workspace_limit,
                 .kernel = options.kernel,
                 .db = options.db}),
        product_(product),
        swapped_(task.swapped) {
    if (task.task.form == Form::product) consider_convolution(task.task.math, options);
  }

  [[nodiscard]] std::vector<KernelVerdict> verdicts() const override {
    std::vector<KernelVerdict> all = with_those_of_convolution(&Product::verdicts, Product::verdicts());
    std::ranges::stable_partition(all, [](const KernelVerdict& each) { return each.objection.empty(); });
    return all;
  }
  [[nodiscard]] std::vector<Configuration> candidates() const override {
    return with_those_of_convolution(&Product::candidates, Product::candidates());
  }
  [[nodiscard]] Suitability judge(const Configuration& configuration, const Key& key) const override {
    return owner_of(configuration.kernel).Product::judge(configuration, key);
  }

 private:
  void consider_convolution(Math math, const GemmOptions& options) {
    const std::vector<Strategy> own = ranked();
    if (own.empty()) return;
    const Kernel& best = *own.front().kernel;
    const bool slow = best.tuning.vector_bytes == 0 || best.element.math != math;
    const std::optional<ProductTask> task = slow ? as_convolution(product_) : std::nullopt;
    if (!task) return;
    for (const Strategy& each : own) own_names_.push_back(each.kernel->name);
    auto convolution = std::make_unique<MatricesProduct>(product_, *task, device_, options);
    const Strategy other = convolution->ranked().front();
    const bool quicker = other.outlook.objection == nullptr && other.outlook.cycles < own.front().outlook.cycles;
    if (quicker && !is_own(other.kernel->name)) convolution_ = std::move(convolution);
  }

  [[nodiscard]] bool is_own(const std::string& kernel) const { return std::ranges::count(own_names_, kernel) > 0; }
  [[nodiscard]] const MatricesProduct& owner_of(const std::string& kernel) const {
    return convolution_ == nullptr || is_own(kernel) ? *this : *convolution_;
  }

  template <class List>
  [[nodiscard]] List with_those_of_convolution(List (Product::*list)() const, const List& own) const {
    if (convolution_ == nullptr) return own;
    List all = (*convolution_.*list)();
    std::erase_if(all, [&](const auto& each) { return is_own(each.kernel); });
    all.insert(all.end(), own.begin(), own.end());
    return all;
  }

  [[nodiscard]] std::optional<Configuration> guess(const std::string& kernel, Provenance& provenance) const override {
    return owner_of(kernel).Product::guess(kernel, provenance);
  }

  void lay_out(Planned& planned) const override {
    if (const MatricesProduct& owner = owner_of(planned.configuration.kernel); &owner != this)
      return owner.lay_out(planned);
    add_routes(planned);
    planned.rules = rules_of(product_, planned.workspace_bytes);
    const int bytes = facts_of(product_.type).bytes;
    planned.offsets = {product_.a.offset * bytes, product_.b.offset * bytes,
                       product_.c.offset * result_bytes_of(product_.type, product_.result_type)};
    if (!swapped_) return;
    planned.reads = {1, 0};
    std::swap(planned.offsets[0], planned.offsets[1]);
  }

  MatrixProduct product_;
  bool swapped_;
  std::unique_ptr<MatricesProduct> convolution_;  // Only if it should be quicker.
  std::vector<std::string> own_names_;
};

}  // namespace

std::unique_ptr<Operation> operation_of(const MatrixProduct& product, const Device& device,
                                        const GemmOptions& options) {
  check_format(product.type, device);
  return std::make_unique<MatricesProduct>(product, task_of(product), device, options);
}

}  // namespace detail

GemmPlan::GemmPlan(const MatrixProduct& product, const Device& device, const GemmOptions& options)
    : AnyPlan(detail::operation_of(product, device, options)->plan()) {}

void GemmPlan::run(const GemmOperands& operands, void* stream) const {
  const ScaleOperands& scales = operands.scales;
  planned_->run({operands.a, operands.b, scales.input, scales.filter, scales.result},
                {.result = operands.c,
                 .partial_sums = operands.workspace,
                 .residual = operands.c,
                 .input_scale = scales.input,
                 .filter_scale = scales.filter,
                 .result_scale = scales.result},
                operands.workspace_bytes, stream);
}

std::vector<KernelVerdict> consider_kernels(const MatrixProduct& product, const Device& device,
                                            const GemmOptions& options) {
  return detail::operation_of(product, device, options)->verdicts();
}

}  // namespace pleat
