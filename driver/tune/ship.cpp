#include "ship.hpp"

#include <cctype>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "driver/harness/text.hpp"
#include "runtime/tuning/record.hpp"
#include "runtime/tuning/store.hpp"

namespace pleat::driver {
namespace {

using detail::DeviceRecords;
using detail::Hardware;

// Such as sm_90a_nvidia_h100_80gb_hbm3.json.
std::string file_name(const Hardware& hardware) {
  std::string name;
  for (const unsigned char letter : hardware.architecture + " " + hardware.device) {
    if (std::isalnum(letter) != 0) {
      name += static_cast<char>(std::tolower(letter));
    } else if (!name.ends_with('_')) {
      name += '_';
    }
  }
  return name + ".json";
}

DeviceRecords shipped_so_far(const std::string& path, const Hardware& hardware) {
  if (!std::filesystem::exists(path)) return {hardware};
  std::ostringstream all;
  all << std::ifstream(path).rdbuf();
  const auto shipped = detail::parse_device_records(all.str());
  if (!shipped || shipped->hardware != hardware) {
    refuse("--ship: {} does not hold records of the {}, so it is left as it is.", path, hardware.device);
  }
  return *shipped;
}

}  // namespace

Shipment ship(const std::string& db, const std::string& folder) {
  if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored)) {
    refuse("--ship is '{}', but must be a folder, such as runtime/tuning/data.", folder);
  }
  Shipment shipment;
  const detail::Store store(db);
  std::map<Hardware, std::map<detail::Key, detail::Attempt>> found;
  for (const detail::Store::File& file : store.read_all(detail::Store::Shelf::records)) {
    if (shipment.warning.empty()) shipment.warning = file.warning;
    if (!file.body) continue;
    const std::size_t end = file.body->find('\n') + 1;
    const auto label = detail::parse_label(file.body->substr(0, end));
    const auto record = detail::parse_attempt(file.body->substr(end));
    if (label && record && record->verified) found[label->first].emplace(label->second, *record);
  }
  if (found.empty()) refuse("The store {} has no records to ship. `pleat tune` makes them, on a GPU.", store.folder());

  for (auto& [hardware, records] : found) {
    Shipment::File file{std::filesystem::path(folder) / file_name(hardware)};
    DeviceRecords shipped = shipped_so_far(file.path, hardware);
    for (auto& [key, record] : records) {
      // A new time alone would only make the diff longer.
      const auto old = shipped.records.find(key);
      if (old != shipped.records.end() && old->second.configuration == record.configuration) continue;
      shipped.records[key] = {record.configuration, record.microseconds};
      ++file.changed;
    }
    file.records = shipped.records.size();
    if (const std::string reason = detail::replace_file(file.path, to_json(shipped)); !reason.empty()) {
      refuse("--ship: {} could not be written: {}.", file.path, reason);
    }
    shipment.files.push_back(file);
  }
  return shipment;
}

}  // namespace pleat::driver
