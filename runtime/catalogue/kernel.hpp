// An entry of the catalogue, without its types.
#pragma once

#include <functional>
#include <pleat/runtime/plan.hpp>
#include <pleat/tensor_operation/plan/steps.hpp>

#include "../jit/specialize.hpp"

namespace pleat {

struct GemmSchedule;

namespace detail {

class Kernel;
using KernelList = std::vector<std::shared_ptr<const Kernel>>;

// If it is empty, the built-in kernel serves.
using Compile = std::function<OwnedLauncher(Source)>;

class Kernel {
 public:
  virtual ~Kernel() = default;

  [[nodiscard]] virtual Outlook propose(const Task& task, const Budget& budget) const = 0;
  // Of that proposal, for a slice that is no larger than its task. Of the options, it takes what is fused.
  [[nodiscard]] virtual std::vector<Step> steps(const Task& task, const Budget& budget, const Task& slice,
                                                const PlanOptions& options, const Compile& compile) const = 0;
  // Only the run-time compiler has these. Some may not fit the GPU, which only compiling shows.
  [[nodiscard]] virtual KernelList variations(const Task& task) const = 0;
  // For explain(). If the kernel is a GEMM whose rewrites leave plain strides, this gives its schedule, makes `task`
  // the one that it multiplies, and returns true.
  virtual bool describe(Task& task, const Budget& budget, GemmSchedule& schedule) const = 0;

  std::string name;
  ElementFacts element{};
  Promise promise;
  Tuning tuning;
  Costs costs;
  Naming words;
};

// CMake writes the table, from the calls to pleat_kernels().
struct Family {
  bool emulated;
  const char* needs;  // These two are as pleat_kernels() has them.
  const char* outdone_on;
  void (*list)(KernelList&);
};
std::vector<Family> families();

// Of all types and roles.
struct DeviceKernels {
  KernelList all;
  KernelList preferred;  // Those that the planner and the tuner choose from. The others run only if they are named.
};
const DeviceKernels& kernels_of(const Device& device);

std::string spelled_task(const Task& task);

}  // namespace detail
}  // namespace pleat
