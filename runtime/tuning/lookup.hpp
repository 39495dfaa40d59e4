// Finds a problem's configuration: in the user's store, in the shipped records, then among the defaults. Threads may
// call these together. No state of the store makes one throw.
#pragma once

#include <functional>
#include <optional>
#include <pleat/runtime/provenance.hpp>
#include <span>
#include <string_view>

#include "record.hpp"

namespace pleat::detail {

enum class Suitability {
  usable,
  unsuited,  // Sound, but not for this plan: it breaks a workspace limit, say.
  stale,     // This build cannot run it. In the user's store, that earns a warning.
};

// It is told the key that the record lies under, which may be one that the look-up fell back on.
using Judge = std::function<Suitability(const Configuration&, const Key&)>;

// The first usable record. Keys are tried in order, and a specialised key falls back on its built-in twin. `db` is as
// the plan's options have it. It sets the provenance's level and `measured` if it finds one, and adds any warnings.
std::optional<Configuration> find_record(const Device& device, std::span<const Key> keys, const std::string& db,
                                         const Judge& judge, Provenance& provenance);

// The defaults of the device's architecture, else its vendor's, else the global ones.
const CostModel& cost_model(const Device& device);
// The same, and it notes the level that answered.
const CostModel& cost_model(const Device& device, Provenance& provenance);
// For "gemv" or "elementwise": threads and vector_bytes.
Configuration default_configuration(const Device& device, std::string_view operation, Provenance& provenance);

// What the others are made of, for any hardware.
std::optional<Configuration> find_record(const Hardware& hardware, std::span<const Key> keys, const std::string& db,
                                         std::span<const DeviceRecords> shipped, const Judge& judge,
                                         Provenance& provenance);
const Default& find_default(const Hardware& hardware, std::string_view operation, Provenance& provenance);

}  // namespace pleat::detail
