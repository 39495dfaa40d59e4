// What GEMV and elementwise operations share in making a plan: the choice of a configuration, and specialisation.
#pragma once

#include <pleat/runtime/plan.hpp>
#include <string>
#include <vector>

#include "../jit/specialize.hpp"
#include "../tuning/lookup.hpp"
#include "instances.hpp"
#include "steps.hpp"

namespace pleat::detail {

class OperationPlanner {
 public:
  virtual ~OperationPlanner() = default;

  [[nodiscard]] const Key& key() const { return key_; }
  [[nodiscard]] std::vector<KernelVerdict> verdicts() const;
  // For the tuner. The first is the default.
  [[nodiscard]] std::vector<Configuration> candidates() const;

  // With the kernel of this name, or else the configuration that the look-up finds.
  [[nodiscard]] Steps plan(const std::string& kernel);
  // Throws unless it can run just so.
  [[nodiscard]] Steps plan(const Configuration& configuration) const;

 protected:
  OperationPlanner(const Device& device, DataType type, const char* operation, bool specialize, std::string db);

  // Best first. A name has "vectors" or "scalars" in it, and the last kernel runs any problem.
  [[nodiscard]] virtual std::vector<std::string> kernels() const = 0;
  // Why a kernel cannot run the problem with vectors of so many elements, or nothing.
  [[nodiscard]] virtual std::string objection(const std::string& kernel, int width) const = 0;
  // The ways to set what is left, given the kernel, the threads and the vectors. The best guess is first.
  [[nodiscard]] virtual std::vector<Configuration> completions(const Configuration& start) const { return {start}; }
  // Of what completions() sets.
  [[nodiscard]] virtual Suitability judge_rest(const Configuration& /*configuration*/) const {
    return Suitability::usable;
  }
  virtual void add_steps(Steps& steps) const = 0;

  [[nodiscard]] int width_of(const Configuration& configuration) const {
    return configuration.vector_bytes / element_bytes_;
  }
  // Null if it could not be compiled, and then the provenance says why.
  [[nodiscard]] OwnedLauncher specialized(Source source, Steps& steps) const;

  Device device_;
  const OperationInstances& instances_;
  int element_bytes_;
  Key key_;

 private:
  // The widest vectors, of at most so many bytes, with which the kernel runs the problem. 0 if there are none.
  [[nodiscard]] int widest_bytes(const std::string& kernel, int most) const;
  [[nodiscard]] Configuration completed(const Configuration& defaults, const std::string& kernel) const;
  [[nodiscard]] Configuration choose(const std::string& kernel, Provenance& provenance) const;
  [[nodiscard]] Suitability judge(const Configuration& configuration) const;
  [[nodiscard]] Steps steps_for(const Configuration& configuration, const Provenance& provenance) const;

  std::string db_;
};

inline bool uses_vectors(const std::string& kernel) { return kernel.find("vectors") != std::string::npos; }

}  // namespace pleat::detail
