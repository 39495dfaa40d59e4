// What GEMV and elementwise operations share. Memory bounds them, so a configuration is mainly threads and a vector.
#pragma once

#include "../planner.hpp"
#include "instances.hpp"

namespace pleat::detail {

class Streaming : public Operation {
 public:
  [[nodiscard]] std::vector<KernelVerdict> verdicts() const override;
  [[nodiscard]] std::vector<Configuration> candidates() const override;
  [[nodiscard]] Suitability judge(const Configuration& configuration, const Key& key) const override;

 protected:
  template <class Options>
  Streaming(const Device& device, DataType type, const char* operation, const Options& options)
      : Operation(device, {{.operation = operation, .type = facts_of(type).name, .specialized = options.specialize}},
                  options.kernel, options.db),
        instances_(operation_instances(device, type)),
        element_bytes_(facts_of(type).bytes) {}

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

  [[nodiscard]] int width_of(const Configuration& configuration) const {
    return configuration.vector_bytes / element_bytes_;
  }

  // Adds the stand-in's step to the second route. The first gets it too, unless `make` gives one for vectors.
  static void add_step(Planned& planned, Step stand_in, const std::function<OwnedLauncher()>& make = {});

  const OperationInstances& instances_;
  int element_bytes_;

 private:
  [[nodiscard]] std::optional<Configuration> guess(const std::string& kernel, Provenance& provenance) const override;
  // The widest vectors, of at most so many bytes, with which the kernel runs the problem. 0 if there are none.
  [[nodiscard]] int widest_bytes(const std::string& kernel, int most, bool specialized) const;
};

inline bool uses_vectors(const std::string& kernel) { return kernel.find("vectors") != std::string::npos; }

}  // namespace pleat::detail
