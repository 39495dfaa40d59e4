// A tensor whose surroundings and gaps are poisoned, so that a stray read spoils a result and a stray write shows.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "memory.hpp"
#include "reference/source.hpp"

namespace pleat::driver {

struct Elements;

class GuardedTensor {
 public:
  // Only allocates. The first element lies `misalignment` elements past a multiple of 256 bytes.
  GuardedTensor(bool on_gpu, TensorGeometry geometry, reference::Number number, std::int64_t misalignment);

  [[nodiscard]] void* data() const { return memory_.data() + front_guard_; }
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] std::int64_t span_bytes() const { return geometry_.span * geometry_.element_bytes; }
  // False if the strides put each element in a place of its own.
  [[nodiscard]] bool may_overlap() const;

  void poison();
  // Poisons the rest.
  void fill(const reference::Source& source);

  // Indices count in logical order.
  [[nodiscard]] std::vector<double> read() const;
  [[nodiscard]] std::vector<double> read(std::span<const std::int64_t> indices) const;
  [[nodiscard]] std::optional<std::int64_t> find_poisoned_element() const;

  // Each finds a byte that is no longer poison, and gives its distance from data(). The second poisons the elements.
  [[nodiscard]] std::optional<std::int64_t> find_write_outside() const;
  [[nodiscard]] std::optional<std::int64_t> find_write_between_elements();

 private:
  [[nodiscard]] Elements in_logical_order() const;
  [[nodiscard]] Elements in_memory_order() const;
  [[nodiscard]] std::vector<double> gather(const std::int64_t* indices, std::int64_t count) const;
  [[nodiscard]] std::optional<std::int64_t> find_write(std::int64_t begin, std::int64_t end) const;

  TensorGeometry geometry_;
  reference::Number number_;
  std::int64_t front_guard_;
  Memory memory_;
};

}  // namespace pleat::driver
