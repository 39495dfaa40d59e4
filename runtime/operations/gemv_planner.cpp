#include "gemv_planner.hpp"

#include <algorithm>
#include <pleat/tensor_operation/scheduler/gemv_schedule.hpp>

#include "refusal.hpp"

namespace pleat::detail {
namespace {

constexpr int64 most_partial_sums = 1 << 28;
constexpr int most_splits = 1024;
// A sum is split until there are this many threads for each multiprocessor, or a thread has too few steps left.
constexpr int64 wanted_threads = 768;
constexpr int64 fewest_steps = 4;

// The stride of a dimension with one index may be of any size.
int stride_for(int64 length, int64 stride) { return length > 1 ? static_cast<int>(stride) : 0; }

std::string spelled(float value) { return sentence("bit_cast<float>(", bit_cast<uint32>(value), "U)"); }

}  // namespace

GemvPlanner::GemvPlanner(const MatrixVectorProduct& product, const OperationGeometry& tensors, const Device& device,
                         const GemvOptions& options)
    : OperationPlanner(device, product.type, "gemv", options.specialize, options.db),
      product_(product),
      strides_(tensors.first.strides),
      workspace_limit_(options.workspace_limit) {
  const auto& [m, k, type, a, x, y, alpha, beta] = product_;
  key_.layout = a.transposed ? "T" : "N";
  key_.problem = sentence("m", m, " k", k);
  if (a.leading != 0 && a.leading != (a.transposed ? m : k)) key_.problem += sentence(" lda", a.leading);
  if (x.increment != 1) key_.problem += sentence(" incx", x.increment);
  if (y.increment != 1) key_.problem += sentence(" incy", y.increment);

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

std::size_t GemvPlanner::workspace_bytes(int splits) const {
  const int64 slots = int64{splits} * pieces_along_k_;
  return slots > 1 ? slots * rows_ * sizeof(float) : 0;
}

std::string GemvPlanner::objection(const std::string& kernel, int width) const {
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

std::vector<Configuration> GemvPlanner::completions(const Configuration& start) const {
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

Suitability GemvPlanner::judge_rest(const Configuration& configuration) const {
  const int rows = GemvPatch::of(width_of(configuration), product_.a.transposed).rows;
  const int lanes = configuration.tile_rows / rows;
  const int splits = configuration.splits;
  const bool sound = lanes * rows == configuration.tile_rows && count_bits(lanes) == 1 &&
                     lanes <= configuration.threads && splits >= 1 && splits <= most_splits &&
                     workspace_bytes(splits) <= most_partial_sums * sizeof(float);
  if (!sound) return Suitability::stale;
  return workspace_bytes(splits) <= workspace_limit_ ? Suitability::usable : Suitability::unsuited;
}

Step GemvPlanner::step_for(int rows, int depth, Steps& steps) const {
  const Configuration& configuration = steps.configuration;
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
  Step step;
  if (width > 1) {
    GemvWork scalar = work;
    scalar.row_lanes = GemvPatch::of(1, transposed).row_lanes(rows, depth, work.threads);
    OwnedLauncher stand_in = instances_.gemv[transposed][false](scalar);
    if ((transposed ? rows : depth) % width != 0) return {.launcher = std::move(stand_in)};
    step.stand_in = std::move(stand_in);
    step.alignments = {configuration.vector_bytes, transposed ? 1 : configuration.vector_bytes, 1};
  }
  if (!key_.specialized) {
    step.launcher = instances_.gemv[transposed][width > 1](work);
    return step;
  }
  step.launcher = specialized(
      {.header = "operations/gemv_recipe.hpp",
       .recipe = sentence("GemvRecipe<", instances_.type_spelling, transposed ? ", true, " : ", false, ", width, ">"),
       .work = sentence("{", work.m, ", ", work.k, ", ", work.leading, ", ", work.x_increment, ", ", work.y_increment,
                        ", ", spelled(work.alpha), ", ", spelled(work.beta), ", ", work.threads, ", ", work.row_lanes,
                        ", ", work.splits, "}")},
      steps);
  return step;
}

Step GemvPlanner::sum_for(int rows, int slots, int threads) const {
  return {.launcher = instances_.gemv_sum({.m = rows,
                                           .k = slots,
                                           .leading = rows,
                                           .x_increment = 0,
                                           .y_increment = stride_for(rows, product_.y.increment),
                                           .alpha = product_.alpha,
                                           .beta = product_.beta,
                                           .threads = threads,
                                           .row_lanes = GemvPatch::of(1, true).row_lanes(rows, slots, threads),
                                           .splits = 1}),
          .route = Step::Route::from_workspace};
}

void GemvPlanner::add_steps(Steps& steps) const {
  const auto& [m, k, type, a, x, y, alpha, beta] = product_;
  const int splits = steps.configuration.splits;
  steps.workspace_bytes = workspace_bytes(splits);
  for (int64 row = 0; row < m; row += rows_) {
    const auto rows = static_cast<int>(std::min<int64>(rows_, m - row));
    const int64 y_offset = (y.offset + row * y.increment) * element_bytes_;
    for (int64 piece = 0; piece < pieces_along_k_; ++piece) {
      const int64 column = piece * depth_;
      Step step = step_for(rows, static_cast<int>(std::min<int64>(depth_, k - column)), steps);
      step.offsets = {(a.offset + row * strides_[0] + column * strides_[1]) * element_bytes_,
                      (x.offset + column * x.increment) * element_bytes_, y_offset};
      if (steps.workspace_bytes > 0) {
        step.route = Step::Route::to_workspace;
        step.offsets[2] = piece * splits * rows * int64{sizeof(float)};
      }
      steps.list.push_back(std::move(step));
    }
    if (steps.workspace_bytes == 0) continue;
    steps.list.push_back(sum_for(rows, pieces_along_k_ * splits, steps.configuration.threads));
    steps.list.back().offsets[2] = y_offset;
  }
}

}  // namespace pleat::detail
