// One problem, as the tuner sees it.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "runtime/tuning/configuration.hpp"
#include "runtime/tuning/key.hpp"

namespace pleat::driver {

// A configuration that is ready to run. Only the tuner's main thread calls it, and its subject outlives it.
class Contender {
 public:
  virtual ~Contender() = default;
  // A sentence about what is wrong with its result, or nothing.
  virtual std::string verify() = 0;
  // Microseconds for one call.
  virtual double time() = 0;
  // About the store, from when it was prepared.
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }
};

// The tuner holds a whole list of subjects, so one allocates its buffers only when a contender first runs.
class Subject {
 public:
  // The key is a specialised one if the command has --specialize. `db` is --db's value, or empty.
  Subject(std::string name, Device device, detail::Key key, std::string db)
      : name(std::move(name)), device(std::move(device)), key(std::move(key)), db(std::move(db)) {}
  virtual ~Subject() = default;

  // The best guess first, which is what runs where there is no record. All are specialised, or none, as the key says.
  [[nodiscard]] virtual std::vector<detail::Configuration> candidates() const = 0;

  // Threads call it together, since it may compile. It throws Error if the configuration cannot run as the key says.
  virtual std::unique_ptr<Contender> prepare(const detail::Configuration& configuration) = 0;

  // Times that are not real are neither taken nor stored.
  [[nodiscard]] virtual bool has_real_times() const { return device.kind() != Device::Kind::emulator; }

  const std::string name;
  const Device device;
  const detail::Key key;
  const std::string db;
};

}  // namespace pleat::driver
