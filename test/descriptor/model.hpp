// What a descriptor should be: a table of every index's offset, which each transform rebuilds by brute force.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace pleat::test {

using Numbers = std::vector<std::int64_t>;
using Offset = std::optional<std::int64_t>;  // Empty for padding.

// Every index within these lengths, in row-major order.
std::vector<Numbers> indices_within(const Numbers& lengths);

class Model {
 public:
  Model(Numbers lengths, const Numbers& strides);

  [[nodiscard]] const Numbers& lengths() const { return lengths_; }
  [[nodiscard]] std::int64_t span() const { return span_; }
  // Empty outside the lengths too.
  [[nodiscard]] Offset at(const Numbers& index) const;

  // New dimensions replace those at the positions `old`, and stand where the first of them stood, or last.
  // `old_index` takes the new dimensions' indices to the old ones'.
  void replace(const std::vector<int>& old, const Numbers& new_lengths,
               const std::function<Numbers(const Numbers&)>& old_index);

  // The shorthand for one old dimension whose index is constant + the sum of coefficient * new index.
  void embed(int old, std::int64_t constant, const Numbers& new_lengths, const Numbers& coefficients);
  void merge(const std::vector<int>& old);

 private:
  Numbers lengths_;
  std::vector<Offset> table_;
  std::int64_t span_ = 0;
};

}  // namespace pleat::test
