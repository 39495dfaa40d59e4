#include "lookup.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "shipped.hpp"
#include "store.hpp"

namespace pleat::detail {
namespace {

void warn(Provenance& provenance, const std::string& warning) {
  if (!warning.empty() && std::ranges::count(provenance.warnings, warning) == 0) provenance.warnings.push_back(warning);
}

std::optional<Configuration> user_record(const Store& store, const Hardware& hardware, const Key& key,
                                         const Judge& judge, Provenance& provenance) {
  const Store::File file = store.read(Store::Shelf::records, label_of(hardware, key));
  warn(provenance, file.warning);
  if (!file.body) return {};
  const std::optional<Attempt> record = parse_attempt(*file.body);
  const Suitability suitability = record ? judge(record->configuration, key) : Suitability::stale;
  if (suitability == Suitability::usable) return record->configuration;
  if (suitability == Suitability::stale) {
    warn(provenance, file.path + " is stale: this build cannot run its configuration. `pleat tune` replaces it.");
  }
  return {};
}

std::optional<Configuration> shipped_record(std::span<const DeviceRecords> shipped, const Hardware& hardware,
                                            const Key& key, const Judge& judge) {
  const auto device = std::ranges::find(shipped, hardware, &DeviceRecords::hardware);
  if (device == shipped.end()) return {};
  const auto found = device->records.find(key);
  if (found == device->records.end() || judge(found->second.configuration, key) != Suitability::usable) return {};
  return found->second.configuration;
}

}  // namespace

std::optional<Configuration> find_record(const Hardware& hardware, std::span<const Key> keys, const std::string& db,
                                         std::span<const DeviceRecords> shipped, const Judge& judge,
                                         Provenance& provenance) {
  const Store store(db);
  for (const bool specialized : {true, false}) {
    for (const TuningLevel level : {TuningLevel::user, TuningLevel::device}) {
      for (Key key : keys) {
        if (specialized && !key.specialized) continue;
        key.specialized = specialized;
        auto found = level == TuningLevel::user ? user_record(store, hardware, key, judge, provenance)
                                                : shipped_record(shipped, hardware, key, judge);
        if (!found) continue;
        provenance.level = level;
        provenance.measured = true;
        return found;
      }
    }
  }
  return {};
}

const Default& find_default(const Hardware& hardware, std::string_view operation, Provenance& provenance) {
  const std::array<std::tuple<TuningLevel, std::string_view, std::string_view>, 3> levels{
      {{TuningLevel::architecture, hardware.vendor, hardware.architecture},
       {TuningLevel::vendor, hardware.vendor, ""},
       {TuningLevel::global, "", ""}}};
  for (const auto& [level, vendor, architecture] : levels) {
    for (const Default& entry : shipped_defaults()) {
      if (entry.operation != operation || entry.hardware.vendor != vendor) continue;
      if (entry.hardware.architecture != architecture) continue;
      provenance.level = level;
      provenance.measured = entry.measured;
      return entry;
    }
  }
  throw std::logic_error("Pleat was built with no global default for " + std::string(operation) + ".");
}

std::optional<Configuration> find_record(const Device& device, std::span<const Key> keys, const std::string& db,
                                         const Judge& judge, Provenance& provenance) {
  // No emulated time is ever shipped, so the emulator need not wait for the parser.
  const bool emulated = device.kind() == Device::Kind::emulator;
  const auto shipped = emulated ? std::span<const DeviceRecords>() : shipped_records();
  return find_record(hardware_of(device), keys, db, shipped, judge, provenance);
}

const CostModel& cost_model(const Device& device) {
  Provenance ignored;
  return cost_model(device, ignored);
}

const CostModel& cost_model(const Device& device, Provenance& provenance) {
  return find_default(hardware_of(device), "cost_model", provenance).cost_model;
}

Configuration default_configuration(const Device& device, std::string_view operation, Provenance& provenance) {
  return find_default(hardware_of(device), operation, provenance).configuration;
}

}  // namespace pleat::detail
