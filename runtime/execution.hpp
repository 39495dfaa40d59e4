// Queues the kernels of a chosen strategy.
#pragma once

#include "choice.hpp"

namespace pleat::detail {

template <class Void>
Void* advanced(Void* pointer, int64 bytes) {
  using Byte = Choose<same<Void, void>, char, const char>;
  return pointer == nullptr ? nullptr : static_cast<Byte*>(pointer) + bytes;
}

// What the strategy's main kernel is told: for a whole slice of the batch, and a result aligned to 16 bytes.
Work work_of(const Strategy& strategy, const Planner& planner, const Fusion& fusion);

class Execution {
 public:
  // `specialized` stands for the main kernel, compiled for work_of(). A variation must have one.
  Execution(const Strategy& strategy, const Planner& planner, const Fusion& fusion,
            OwnedLauncher specialized = nullptr);

  [[nodiscard]] const std::string& name() const { return strategy_.kernel->name; }
  [[nodiscard]] int64 workspace_bytes() const;
  [[nodiscard]] int64 packed_filter_bytes() const { return strategy_.packed_filter_bytes; }

  void pack_filter(const void* filter, void* packed, void* stream) const;
  // It ignores the pointers' partial_sums, and their bias and residual unless the fusion has those.
  void run(Pointers pointers, void* workspace, void* stream) const;

 private:
  [[nodiscard]] bool can_read(const Kernel& kernel, const Pointers& pointers) const;
  [[nodiscard]] bool stores_its_zeros(const Pointers& pointers) const;
  [[nodiscard]] const Kernel& stand_in(const Pointers& pointers) const;
  // Returns whether it left partial sums.
  bool multiply(int64 batch, Pointers pointers, const void* own_filter, void* stream) const;
  void add_splits(int64 batch, const Pointers& pointers, void* stream) const;
  [[nodiscard]] Work adder_work(int64 batch, int alignment) const;

  Strategy strategy_;
  Planner planner_;
  Work work_;
  Prepare prepare_adder_ = nullptr;
  // For what work_of() describes. Any other launch is prepared when it comes.
  OwnedLauncher packer_;
  OwnedLauncher multiplier_;
  OwnedLauncher adder_;
};

}  // namespace pleat::detail
