#include "model.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace pleat::test {

std::vector<Numbers> indices_within(const Numbers& lengths) {
  std::vector<Numbers> indices{{}};
  for (const std::int64_t length : lengths) {
    for (const Numbers& outer : std::exchange(indices, {})) {
      for (std::int64_t i = 0; i < length; ++i) indices.emplace_back(outer).push_back(i);
    }
  }
  return indices;
}

Model::Model(Numbers lengths, const Numbers& strides) : lengths_(std::move(lengths)) {
  for (const Numbers& index : indices_within(lengths_)) {
    const std::int64_t offset = std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{0});
    table_.emplace_back(offset);
    span_ = std::max(span_, offset + 1);
  }
}

Offset Model::at(const Numbers& index) const {
  std::int64_t row = 0;
  for (std::size_t p = 0; p < lengths_.size(); ++p) {
    if (index[p] < 0 || index[p] >= lengths_[p]) return std::nullopt;
    row = row * lengths_[p] + index[p];
  }
  return table_[row];
}

void Model::replace(const std::vector<int>& old, const Numbers& new_lengths,
                    const std::function<Numbers(const Numbers&)>& old_index) {
  const int rank = static_cast<int>(lengths_.size());
  const int first = old.empty() ? rank : std::ranges::min(old);
  std::vector<int> kept;
  Numbers lengths;
  for (int p = 0; p < rank; ++p) {
    if (std::ranges::count(old, p) != 0) continue;
    kept.push_back(p);
    lengths.push_back(lengths_[p]);
  }
  lengths.insert(lengths.begin() + first, new_lengths.begin(), new_lengths.end());

  std::vector<Offset> table;
  for (Numbers index : indices_within(lengths)) {
    const auto made = index.begin() + first;
    const Numbers replaced = old_index({made, made + std::ssize(new_lengths)});
    index.erase(made, made + std::ssize(new_lengths));
    Numbers before(rank);
    for (std::size_t i = 0; i < kept.size(); ++i) before[kept[i]] = index[i];
    for (std::size_t i = 0; i < old.size(); ++i) before[old[i]] = replaced[i];
    table.push_back(at(before));
  }
  lengths_ = std::move(lengths);
  table_ = std::move(table);
}

void Model::embed(int old, std::int64_t constant, const Numbers& new_lengths, const Numbers& coefficients) {
  replace({old}, new_lengths, [&](const Numbers& index) {
    return Numbers{std::inner_product(index.begin(), index.end(), coefficients.begin(), constant)};
  });
}

void Model::merge(const std::vector<int>& old) {
  Numbers radices;
  for (const int p : old) radices.push_back(lengths_[p]);
  const std::vector<Numbers> digits = indices_within(radices);
  replace(old, {std::ssize(digits)}, [&](const Numbers& index) { return digits[index[0]]; });
}

}  // namespace pleat::test
