// A GEMM, a GEMV or an elementwise problem on a device, as the driver, the tuner and the tests see it.
#pragma once

#include <limits>
#include <memory>
#include <pleat/runtime/elementwise.hpp>
#include <pleat/runtime/gemm.hpp>
#include <pleat/runtime/gemv.hpp>

#include "driver/harness/trial.hpp"
#include "driver/peer/peer.hpp"
#include "runtime/tuning/configuration.hpp"
#include "runtime/tuning/key.hpp"

namespace pleat::driver {

struct TaskOptions {
  std::size_t workspace_limit = std::numeric_limits<std::size_t>::max();
  bool specialize = false;
  std::string db{};
};

// A plan, ready for a trial.
struct Runnable {
  std::string kernel;
  Provenance provenance;
  Candidate candidate;
};

class Task {
 public:
  explicit Task(Device on) : device(std::move(on)) {}
  virtual ~Task() = default;

  [[nodiscard]] virtual std::vector<KernelVerdict> kernels() const = 0;
  // With no name, the library chooses.
  [[nodiscard]] virtual Runnable plan(const std::string& kernel) const = 0;

  [[nodiscard]] virtual detail::Key key() const = 0;
  [[nodiscard]] virtual std::vector<detail::Configuration> candidates() const = 0;
  [[nodiscard]] virtual Runnable plan(const detail::Configuration& configuration) const = 0;

  // cuBLAS, or for an elementwise problem a copy that moves as many bytes.
  [[nodiscard]] virtual PeerTime time_peer(Trial& trial, std::optional<int> launches) const = 0;

  // That must be read or written.
  [[nodiscard]] double bytes() const;

  Device device;
  std::string name;
  std::string layout;  // "NT", or "NCHW>NHWC".
  Math math = Math::fp32;
  double operations = 0;
  TrialSetup setup;
};

// Each throws invalid_argument unless the problem is valid.
std::unique_ptr<Task> task_of(const MatrixProduct& product, const Device& device, const TaskOptions& options = {});
std::unique_ptr<Task> task_of(const MatrixVectorProduct& product, const Device& device,
                              const TaskOptions& options = {});
std::unique_ptr<Task> task_of(const Elementwise& problem, const Device& device, const TaskOptions& options = {});

}  // namespace pleat::driver
