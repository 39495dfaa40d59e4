// Where a tensor's values come from.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "generator.hpp"

namespace pleat::reference {

// A generator or a stored array, indexed in logical order. Copies share the array.
class Source {
 public:
  Source() = default;
  explicit Source(Generator generator) : generator_(generator) {}
  explicit Source(std::vector<double> values) : stored_(std::make_shared<std::vector<double>>(std::move(values))) {}

  double operator[](std::int64_t index) const { return stored_ ? (*stored_)[index] : generator_(index); }

  // Null if the values are generated.
  [[nodiscard]] const std::vector<double>* stored() const { return stored_.get(); }
  [[nodiscard]] const Generator& generator() const { return generator_; }

 private:
  Generator generator_;
  std::shared_ptr<const std::vector<double>> stored_;
};

// All that any direction reads.
struct Sources {
  Source input;
  Source filter;
  Source output_gradient;
  Source bias;
  Source residual;
};

inline Sources generated(Pattern pattern, DataType type) {
  const Number operand = operand_number(type);
  const Number output = output_number(type);
  return {.input = Source(Generator{pattern, operand, 1000}),
          .filter = Source(Generator{pattern, operand, 2000003}),
          .output_gradient = Source(Generator{pattern, output, 4000037}),
          .bias = Source(Generator{pattern, output, 6000011}),
          .residual = Source(Generator{pattern, output, 8000009})};
}

}  // namespace pleat::reference
