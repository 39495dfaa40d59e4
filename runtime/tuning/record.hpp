// Records and defaults, and their JSON. A function that parses gives nothing if the text is not what it expects.
#pragma once

#include <map>
#include <optional>
#include <pleat/tensor_operation/algorithm/algorithm.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "configuration.hpp"
#include "key.hpp"

namespace pleat::detail {

// What came of trying a configuration. A record is the fastest attempt at its key.
struct Attempt {
  Configuration configuration{};
  double microseconds = 0;
  bool verified = false;  // Only an attempt that would win is checked.
  std::string fault{};    // Why it cannot win. It then has no time.

  bool operator==(const Attempt&) const = default;
};

// One line each.
std::string to_json(const Attempt& attempt);
std::optional<Attempt> parse_attempt(std::string_view line);

// The line that a store files a record under.
std::string label_of(const Hardware& hardware, const Key& key);
std::optional<std::pair<Hardware, Key>> parse_label(std::string_view line);

// A file of shipped records.
struct DeviceRecords {
  Hardware hardware{};
  std::map<Key, Attempt> records{};
};

std::string to_json(const DeviceRecords& device);
std::optional<DeviceRecords> parse_device_records(std::string_view text);

struct Default {
  Hardware hardware;
  std::string operation;  // "cost_model" serves convolution and GEMM.
  bool measured = false;
  CostModel cost_model;
  Configuration configuration;
};

std::optional<std::vector<Default>> parse_defaults(std::string_view text);

}  // namespace pleat::detail
