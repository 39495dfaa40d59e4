// Reduces an elementwise problem to its fewest dimensions, and cuts it into launches.
#pragma once

#include "layout.hpp"
#include "planner.hpp"

namespace pleat::detail {

class ElementwisePlanner final : public OperationPlanner {
 public:
  ElementwisePlanner(const Elementwise& problem, const OperationGeometry& tensors, const Device& device,
                     const ElementwiseOptions& options);

  // True if the kernels take b first, because it is contiguous and a is not.
  [[nodiscard]] bool swapped() const { return swapped_; }

  struct Dimension {
    int64 length;
    std::array<int64, 3> strides;  // Of the two inputs and the result.
  };
  using Dimensions = std::array<Dimension, ElementwiseWork::rank>;

 private:
  [[nodiscard]] std::vector<std::string> kernels() const override;
  [[nodiscard]] std::string objection(const std::string& kernel, int width) const override;
  void add_steps(Steps& steps) const override;

  [[nodiscard]] Dimensions first_piece(int width) const;
  [[nodiscard]] Step step_for(const Dimensions& piece, Steps& steps) const;

  Function function_;
  bool swapped_ = false;
  bool empty_;
  Dimensions dimensions_;
  std::array<int64, 3> offsets_;
};

}  // namespace pleat::detail
