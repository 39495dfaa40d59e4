// Shares a GEMV out among blocks, and cuts it into launches.
#include <algorithm>
#include <pleat/tensor_operation/algorithm/gemv/schedule.hpp>

#include "../jit/spelling.hpp"
#include "../refusal.hpp"
#include "layout.hpp"
#include "streaming.hpp"

namespace pleat {
namespace detail {
namespace {

constexpr int64 most_partial_sums = 1 << 28;
constexpr int most_splits = 1024;
// A sum is split until there are this many threads for each multiprocessor, or a thread has too few steps left.
constexpr int64 wanted_threads = 768;
constexpr int64 fewest_steps = 4;

// The stride of a dimension with one index may be of any size.
int stride_for(int64 length, int64 stride) { return length > 1 ? static_cast<int>(stride) : 0; }

class MatrixVector final : public Streaming {
 public:
  MatrixVector(const MatrixVectorProduct& product, const Device& device, const GemvOptions& options,
               OperationGeometry tensors);

 private:
  [[nodiscard]] std::vector<std::string> kernels() const override { return {"vectors", "scalars"}; }
  [[nodiscard]] std::string objection(const std::string& kernel, int width) const override;
  [[nodiscard]] std::vector<Configuration> completions(const Configuration& start) const override;
  [[nodiscard]] Suitability judge_rest(const Configuration& configuration) const override;
  void lay_out(Planned& planned) const override;

  [[nodiscard]] std::size_t workspace_bytes(int splits) const;
  void add_piece(int rows, int depth, Step step, Planned& planned) const;

  MatrixVectorProduct product_;
  OperationGeometry tensors_;
  Shape strides_;  // Of A, along m and k.
  std::size_t workspace_limit_;
  // Of a piece.
  int rows_ = 0;
  int depth_ = 0;
  int pieces_along_k_ = 1;
};

MatrixVector::MatrixVector(const MatrixVectorProduct& product, const Device& device, const GemvOptions& options,
                           OperationGeometry tensors)
    : Streaming(device, product.type, "gemv", options),
      product_(product),
      tensors_(std::move(tensors)),
      strides_(tensors_.first.strides),
      workspace_limit_(options.workspace_limit) {
  const auto& [m, k, type, a, x, y, alpha, beta] = product_;
  keys_[0].layout = a.transposed ? "T" : "N";
  keys_[0].problem = sentence("m", m, " k", k);
  if (a.leading != 0 && a.leading != (a.transposed ? m : k)) keys_[0].problem += sentence(" lda", a.leading);
  if (x.increment != 1) keys_[0].problem += sentence(" incx", x.increment);
  if (y.increment != 1) keys_[0].problem += sentence(" incy", y.increment);

  if (m == 0 || alpha == 0) product_.k = 0;
  if (k == 0) strides_ = {0, 0};
  const Shape piece = piece_lengths({{{m, k}, strides_, 0, element_bytes_},
                                     {{m, k}, {0, x.increment}, 0, element_bytes_},
                                     {{m, k}, {y.increment, 0}, 0, element_bytes_}});
  depth_ = static_cast<int>(piece[1]);
  pieces_along_k_ = depth_ == 0 ? 1 : static_cast<int>(ceil_div(k, depth_));
  rows_ = static_cast<int>(std::min(piece[0], most_partial_sums / pieces_along_k_ / 64 * 64));
  if (workspace_bytes(1) > workspace_limit_) {
    reject("The workspace limit is ", workspace_limit_, " bytes, but must be at least ", workspace_bytes(1),
           ": the product spans 2 GiB along k, so it is summed in pieces.");
  }
}

std::size_t MatrixVector::workspace_bytes(int splits) const {
  const int64 slots = int64{splits} * pieces_along_k_;
  return slots > 1 ? slots * rows_ * sizeof(float) : 0;
}

std::string MatrixVector::objection(const std::string& kernel, int width) const {
  if (!uses_vectors(kernel)) return {};
  const bool transposed = product_.a.transposed;
  if (!transposed && product_.x.increment != 1) {
    return sentence("It needs a contiguous x, but the increment is ", product_.x.increment, ".");
  }
  const int64 row = transposed ? product_.m : product_.k;
  const int64 leading = strides_[transposed ? 1 : 0];
  if (row % width == 0 && leading % width == 0) return {};
  return sentence("Its vectors have ", width, " elements, but A's rows have ", row, " and lie ", leading, " apart.");
}

std::vector<Configuration> MatrixVector::completions(const Configuration& start) const {
  const GemvPatch patch = GemvPatch::of(width_of(start), product_.a.transposed);
  const int usual_lanes = patch.row_lanes(rows_, depth_, start.threads);
  std::vector<Configuration> all;
  for (const int lanes : {usual_lanes, usual_lanes * 2, usual_lanes / 2, usual_lanes / 4}) {
    if (lanes < 1 || lanes > start.threads) continue;
    Configuration each = start;
    each.tile_rows = lanes * patch.rows;
    const int64 threads = std::max<int64>(ceil_div(rows_, each.tile_rows), 1) * start.threads;
    const int64 steps = depth_ / (start.threads / lanes * patch.depth);
    const int64 usual = std::min(ceil_div(wanted_threads * device_.multiprocessors(), threads), steps / fewest_steps);
    for (const int64 splits : {usual, usual * 2, usual / 2, int64{1}}) {
      each.splits = static_cast<int>(std::clamp<int64>(splits, 1, most_splits));
      while (judge_rest(each) != Suitability::usable) each.splits /= 2;
      all.push_back(each);
    }
  }
  return all;
}

Suitability MatrixVector::judge_rest(const Configuration& configuration) const {
  const int rows = GemvPatch::of(width_of(configuration), product_.a.transposed).rows;
  const int lanes = configuration.tile_rows / rows;
  const int splits = configuration.splits;
  const bool sound = lanes * rows == configuration.tile_rows && count_bits(lanes) == 1 &&
                     lanes <= configuration.threads && splits >= 1 && splits <= most_splits &&
                     workspace_bytes(splits) <= most_partial_sums * sizeof(float);
  if (!sound) return Suitability::stale;
  return workspace_bytes(splits) <= workspace_limit_ ? Suitability::usable : Suitability::unsuited;
}

void MatrixVector::add_piece(int rows, int depth, Step step, Planned& planned) const {
  const Configuration& configuration = planned.configuration;
  const bool transposed = product_.a.transposed;
  const int width = width_of(configuration);
  const GemvWork work{.m = rows,
                      .k = depth,
                      .leading = transposed ? stride_for(depth, strides_[1]) : stride_for(rows, strides_[0]),
                      .x_increment = stride_for(depth, product_.x.increment),
                      .y_increment = stride_for(rows, product_.y.increment),
                      .alpha = product_.alpha,
                      .beta = product_.beta,
                      .threads = configuration.threads,
                      .row_lanes = configuration.tile_rows / GemvPatch::of(width, transposed).rows,
                      .splits = configuration.splits};
  GemvWork scalar = work;
  if (width > 1) scalar.row_lanes = GemvPatch::of(1, transposed).row_lanes(rows, depth, work.threads);
  step.launcher = instances_.gemv[transposed][false](scalar);
  if ((transposed ? rows : depth) % width != 0) return add_step(planned, step);
  add_step(planned, step, [&] {
    if (!key().specialized) return instances_.gemv[transposed][width > 1](work);
    return specialized(
        {"operations/gemv_recipe.hpp",
         sentence("GemvRecipe<", instances_.type_spelling, transposed ? ", true, " : ", false, ", width, ">"),
         spelled(work)},
        planned);
  });
}

void MatrixVector::lay_out(Planned& planned) const {
  const auto& [m, k, type, a, x, y, alpha, beta] = product_;
  const int splits = planned.configuration.splits;
  const int threads = planned.configuration.threads;
  const int bytes = planned.configuration.vector_bytes;
  planned.workspace_bytes = workspace_bytes(splits);
  planned.routes = {{{bytes, a.transposed ? 1 : bytes, 1}}, {}};
  planned.rules = rules_of(product_, tensors_, planned.workspace_bytes);
  planned.offsets = {a.offset * element_bytes_, x.offset * element_bytes_, y.offset * element_bytes_};
  for (int64 row = 0; row < m; row += rows_) {
    const auto rows = static_cast<int>(std::min<int64>(rows_, m - row));
    const Place result{Place::result, row * y.increment * element_bytes_};
    for (int64 piece = 0; piece < pieces_along_k_; ++piece) {
      const int64 column = piece * depth_;
      add_piece(rows, static_cast<int>(std::min<int64>(depth_, k - column)),
                {.source = {Place::source, (row * strides_[0] + column * strides_[1]) * element_bytes_},
                 .second = {Place::second, column * x.increment * element_bytes_},
                 .result = result,
                 .partial_sums = {planned.workspace_bytes > 0 ? Place::workspace : Place::none,
                                  piece * splits * rows * int64{sizeof(float)}}},
                planned);
    }
    if (planned.workspace_bytes == 0) continue;
    const int slots = pieces_along_k_ * splits;
    const GemvWork sum{rows,
                       slots,
                       rows,
                       0,
                       stride_for(rows, y.increment),
                       alpha,
                       beta,
                       threads,
                       GemvPatch::of(1, true).row_lanes(rows, slots, threads),
                       1};
    add_step(planned, {.launcher = instances_.gemv_sum(sum),
                       .source = {Place::workspace},
                       .result = result,
                       .partial_sums = {Place::none}});
  }
}

}  // namespace

std::unique_ptr<Operation> operation_of(const MatrixVectorProduct& product, const Device& device,
                                        const GemvOptions& options) {
  return std::make_unique<MatrixVector>(product, device, options, tensors_of(product));
}

}  // namespace detail

GemvPlan::GemvPlan(const MatrixVectorProduct& product, const Device& device, const GemvOptions& options)
    : AnyPlan(detail::operation_of(product, device, options)->plan()) {}

void GemvPlan::run(const GemvOperands& operands, void* stream) const {
  planned_->run({operands.a, operands.x}, {.result = operands.y, .partial_sums = operands.workspace},
                operands.workspace_bytes, stream);
}

std::vector<KernelVerdict> consider_kernels(const MatrixVectorProduct& product, const Device& device,
                                            const GemvOptions& options) {
  return detail::operation_of(product, device, options)->verdicts();
}

}  // namespace pleat
