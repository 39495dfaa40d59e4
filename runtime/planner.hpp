// The one planner. It looks for a record, asks the operation where there is none, and falls back on built-in kernels
// where specialising fails.
#pragma once

#include <memory>
#include <optional>
#include <pleat/runtime/elementwise.hpp>
#include <pleat/runtime/gemv.hpp>

#include "jit/specialize.hpp"
#include "planned.hpp"
#include "tuning/lookup.hpp"

namespace pleat::detail {

// A valid problem on a device, with the ways to run it.
class Operation {
 public:
  // The first key is the plan's own, and says whether to specialise. A kernel's name overrides the records.
  Operation(Device device, std::vector<Key> keys, std::string kernel, std::string db)
      : device_(std::move(device)), keys_(std::move(keys)), kernel_(std::move(kernel)), db_(std::move(db)) {}
  virtual ~Operation() = default;

  // Throws invalid_argument if no kernel, or not the named one, can run the problem.
  std::shared_ptr<const Planned> plan();
  // For the tuner. It falls back on nothing: it throws if the configuration cannot run, or be specialised, as asked.
  [[nodiscard]] std::shared_ptr<const Planned> plan(const Configuration& configuration) const;

  [[nodiscard]] const Key& key() const { return keys_.front(); }

  // Those that can run the problem, best first, and then the others.
  [[nodiscard]] virtual std::vector<KernelVerdict> verdicts() const = 0;
  // What is worth timing, the best guess first.
  [[nodiscard]] virtual std::vector<Configuration> candidates() const = 0;
  // Of a configuration that was recorded under this key.
  [[nodiscard]] virtual Suitability judge(const Configuration& configuration, const Key& key) const = 0;

 protected:
  // For the kernel of this name, or else the best, if that can run the problem. It notes which defaults it took.
  [[nodiscard]] virtual std::optional<Configuration> guess(const std::string& kernel, Provenance& provenance) const = 0;
  // Adds the rest to a plan that has a usable configuration.
  virtual void lay_out(Planned& planned) const = 0;

  // Null if it could not be compiled, and then the provenance says why.
  [[nodiscard]] OwnedLauncher specialized(Source source, Planned& planned) const;

  Device device_;
  std::vector<Key> keys_;

 private:
  [[nodiscard]] Configuration choose(Provenance& provenance) const;
  [[nodiscard]] std::shared_ptr<Planned> laid_out(Configuration configuration, Provenance provenance) const;

  std::string kernel_;
  std::string db_;
};

// Each throws invalid_argument, naming the value and the rule, unless the problem is valid.
std::unique_ptr<Operation> operation_of(const Convolution& problem, const Device& device, const PlanOptions& options);
std::unique_ptr<Operation> operation_of(const MatrixProduct& product, const Device& device, const GemmOptions& options);
std::unique_ptr<Operation> operation_of(const MatrixVectorProduct& product, const Device& device,
                                        const GemvOptions& options);
std::unique_ptr<Operation> operation_of(const Elementwise& problem, const Device& device,
                                        const ElementwiseOptions& options);

}  // namespace pleat::detail
