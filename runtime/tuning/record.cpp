#include "record.hpp"

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

namespace pleat::detail {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::pair<const char*, int Configuration::*>, 7> counts{
    {{"stages", &Configuration::stages},
     {"loader_groups", &Configuration::loader_groups},
     {"splits", &Configuration::splits},
     {"tile_rows", &Configuration::tile_rows},
     {"threads", &Configuration::threads},
     {"vector_bytes", &Configuration::vector_bytes},
     {"min_blocks", &Configuration::min_blocks}}};

constexpr int greatest_count = 1 << 20;

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

// Numbers that are 0 are left out.
void add_fields(Json& json, const Attempt& attempt) {
  const Configuration& configuration = attempt.configuration;
  const auto& [tile, warps] = std::pair(configuration.tile, configuration.warps);
  if (!configuration.kernel.empty()) json["kernel"] = configuration.kernel;
  if (tile != GemmTile{}) json["tile"] = {tile.m, tile.n, tile.k};
  if (warps != GemmWarps{}) json["warps"] = {warps.m, warps.n};
  for (const auto& [name, member] : counts) {
    if (configuration.*member != 0) json[name] = configuration.*member;
  }
  if (attempt.microseconds > 0) json["time_us"] = std::round(attempt.microseconds * 100) / 100;
  if (attempt.verified) json["verified"] = true;
  if (!attempt.fault.empty()) json["fault"] = attempt.fault;
}

int count_from(const Json& json) {
  if (!json.is_number_unsigned() || json.get<std::uint64_t>() > greatest_count) throw std::range_error("Not a count.");
  return json.get<int>();
}

Attempt attempt_from(const Json& json) {
  Configuration configuration{.kernel = json.value("kernel", "")};
  if (const auto tile = json.find("tile"); tile != json.end()) {
    configuration.tile = {count_from(tile->at(0)), count_from(tile->at(1)), count_from(tile->at(2))};
  }
  if (const auto warps = json.find("warps"); warps != json.end()) {
    configuration.warps = {count_from(warps->at(0)), count_from(warps->at(1))};
  }
  for (const auto& [name, member] : counts) {
    if (const auto count = json.find(name); count != json.end()) configuration.*member = count_from(*count);
  }
  return {configuration, json.value("time_us", 0.0), json.value("verified", false), json.value("fault", "")};
}

Hardware hardware_from(const Json& json) {
  return {json.value("vendor", ""), json.value("architecture", ""), json.value("device", "")};
}

Key key_from(const Json& json) {
  const auto word = [&](const char* name) { return json.at(name).get<std::string>(); };
  return {word("operation"), word("type"), word("layout"), word("problem"), json.value("specialized", false)};
}

Default default_from(const Json& json) {
  Default found{hardware_from(json),
                json.at("operation").get<std::string>(),
                json.at("measured").get<bool>(),
                {},
                attempt_from(json).configuration};
  if (found.operation != "cost_model") return found;
  const auto number = [&](const char* name) { return json.at(name).get<double>(); };
  found.cost_model = {.launch_cycles = number("launch_cycles"),
                      .memory_latency = number("memory_latency"),
                      .cache_bytes_per_cycle = number("cache_bytes_per_cycle"),
                      .stream_bytes_per_cycle = number("stream_bytes_per_cycle"),
                      .vector_store_cycles = number("vector_store_cycles"),
                      .scalar_store_cycles = number("scalar_store_cycles"),
                      .tile_cycles = number("tile_cycles")};
  return found;
}

template <class Reader>
auto parse(std::string_view text, Reader reader) -> std::optional<decltype(reader(Json()))> {
  try {
    return reader(Json::parse(text));
  } catch (const Json::exception&) {
    return {};
  } catch (const std::range_error&) {
    return {};
  }
}

// Labels are spelled here and not by the JSON library, since their every byte goes into a file's name.
void add_member(std::string& object, const char* name, std::string_view value) {
  object.append(object.empty() ? "{\"" : ",\"").append(name).append("\":\"");
  for (const char letter : value) {
    if (letter == '"' || letter == '\\') object += '\\';
    object += letter >= ' ' && letter <= '~' ? letter : '?';
  }
  object += '"';
}

std::string open_object(const Hardware& hardware) {
  std::string object;
  add_member(object, "vendor", hardware.vendor);
  add_member(object, "architecture", hardware.architecture);
  add_member(object, "device", hardware.device);
  return object;
}

void add_members(std::string& object, const Key& key) {
  add_member(object, "operation", key.operation);
  add_member(object, "type", key.type);
  add_member(object, "layout", key.layout);
  add_member(object, "problem", key.problem);
  if (key.specialized) object += R"(,"specialized":true)";
}

}  // namespace

std::string to_json(const Attempt& attempt) {
  Json json = Json::object();
  add_fields(json, attempt);
  return dump(json) + '\n';
}

std::optional<Attempt> parse_attempt(std::string_view line) { return parse(line, attempt_from); }

std::string label_of(const Hardware& hardware, const Key& key) {
  std::string object = open_object(hardware);
  add_members(object, key);
  return object += "}\n";
}

std::optional<std::pair<Hardware, Key>> parse_label(std::string_view line) {
  return parse(line, [](const Json& json) { return std::pair(hardware_from(json), key_from(json)); });
}

std::string to_json(const DeviceRecords& device) {
  std::string text = open_object(device.hardware) + R"(,"measured":true,"records":[)";
  const char* separator = "\n";
  for (const auto& [key, attempt] : device.records) {
    std::string object;
    add_members(object, key);
    Json json = Json::parse(object + '}');
    add_fields(json, attempt);
    text.append(std::exchange(separator, ",\n")).append(dump(json));
  }
  return text + "\n]}\n";
}

std::optional<DeviceRecords> parse_device_records(std::string_view text) {
  return parse(text, [](const Json& json) {
    DeviceRecords device{hardware_from(json)};
    for (const Json& record : json.at("records")) device.records[key_from(record)] = attempt_from(record);
    return device;
  });
}

std::optional<std::vector<Default>> parse_defaults(std::string_view text) {
  return parse(text, [](const Json& json) {
    std::vector<Default> defaults;
    for (const Json& entry : json) defaults.push_back(default_from(entry));
    return defaults;
  });
}

}  // namespace pleat::detail
