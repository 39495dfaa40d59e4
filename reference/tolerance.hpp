// How far a correct kernel's result may lie from the float64 one, before it is rounded to the output type.
#pragma once

#include "computation.hpp"

namespace pleat::reference {

class Tolerance {
 public:
  explicit Tolerance(const Computation& computation);

  // For the sum alone. Zero for integers and for the exact pattern.
  [[nodiscard]] double of_sum(const Sum& sum) const;
  // For the element, scaled, shifted and activated.
  [[nodiscard]] double of_element(const Element& element) const;

 private:
  enum class Terms { exact, random, unknown };

  Terms terms_ = Terms::unknown;
  bool integer_;
  Fusion fusion_;
  Number result_;
  double product_error_ = 0;   // The worst relative error of one product, from cutting it or its operands.
  double operand_error_ = 0;   // Of one term, whatever its size.
  int truncating_passes_ = 0;  // How often tensor cores go over the terms.
};

}  // namespace pleat::reference
