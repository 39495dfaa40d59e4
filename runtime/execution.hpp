// Queues the kernels of a chosen strategy.
#pragma once

#include "choice.hpp"

namespace pleat::detail {

class Execution {
 public:
  // `chosen` is one of `ranked`. The others stand in for it when a pointer is not aligned to its vectors.
  Execution(const Strategy& chosen, const std::vector<Strategy>& ranked, const Device& device,
            const PlanOptions& options, bool transposed);

  [[nodiscard]] const std::string& name() const { return strategy_.kernel->name; }
  [[nodiscard]] int64 workspace_bytes() const;
  [[nodiscard]] int64 packed_filter_bytes() const { return strategy_.packed_filter_bytes; }

  void pack_filter(const void* filter, void* packed, void* stream) const;
  void run(const Operands& operands, void* stream) const;

 private:
  [[nodiscard]] const Kernel& kernel_for(const void* source, const void* filter) const;

  Strategy strategy_;
  const Kernel* for_any_source_ = nullptr;
  const Kernel* for_any_filter_ = nullptr;
  const Kernel* packer_ = nullptr;
  const Kernel* reducer_ = nullptr;
  Fusion fusion_;
  int multiprocessors_;
  bool prepared_;
  bool reads_input_;  // The source is the input, and not the output's gradient.
};

}  // namespace pleat::detail
