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
        swapped_(task.swapped) {}

 private:
  void lay_out(Planned& planned) const override {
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
