// Shares a GEMV out among blocks, and cuts it into launches.
#pragma once

#include "layout.hpp"
#include "planner.hpp"

namespace pleat::detail {

class GemvPlanner final : public OperationPlanner {
 public:
  GemvPlanner(const MatrixVectorProduct& product, const OperationGeometry& tensors, const Device& device,
              const GemvOptions& options);

 private:
  [[nodiscard]] std::vector<std::string> kernels() const override { return {"vectors", "scalars"}; }
  [[nodiscard]] std::string objection(const std::string& kernel, int width) const override;
  [[nodiscard]] std::vector<Configuration> completions(const Configuration& start) const override;
  [[nodiscard]] Suitability judge_rest(const Configuration& configuration) const override;
  void add_steps(Steps& steps) const override;

  [[nodiscard]] std::size_t workspace_bytes(int splits) const;
  [[nodiscard]] Step step_for(int rows, int depth, Steps& steps) const;
  [[nodiscard]] Step sum_for(int rows, int slots, int threads) const;

  MatrixVectorProduct product_;
  Shape strides_;  // Of A, along m and k.
  std::size_t workspace_limit_;
  // Of a piece.
  int rows_ = 0;
  int depth_ = 0;
  int pieces_along_k_ = 1;
};

}  // namespace pleat::detail
