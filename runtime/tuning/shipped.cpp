#include "shipped.hpp"

#include <algorithm>
#include <stdexcept>

#include "../embed/embedded.hpp"

namespace pleat::detail {
namespace {

constexpr std::string_view defaults_name = "defaults.json";

template <class Parsed>
Parsed checked(std::optional<Parsed> parsed, const EmbeddedFile& file) {
  if (!parsed) throw std::logic_error(std::string("Pleat was built with a malformed ") + file.name + ".");
  return std::move(*parsed);
}

}  // namespace

const std::vector<DeviceRecords>& shipped_records() {
  static const auto once = [] {
    std::vector<DeviceRecords> devices;
    for (const EmbeddedFile& file : tuning_data().files) {
      if (file.name != defaults_name) devices.push_back(checked(parse_device_records(file.text), file));
    }
    return devices;
  }();
  return once;
}

const std::vector<Default>& shipped_defaults() {
  static const auto once = [] {
    const EmbeddedFile& file = *std::ranges::find(tuning_data().files, defaults_name, &EmbeddedFile::name);
    return checked(parse_defaults(file.text), file);
  }();
  return once;
}

}  // namespace pleat::detail
