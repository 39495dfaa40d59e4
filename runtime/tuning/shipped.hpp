// The files of runtime/tuning/data, as the library was built with them. Each kind is parsed once, at its first use.
#pragma once

#include "record.hpp"

namespace pleat::detail {

const std::vector<DeviceRecords>& shipped_records();
const std::vector<Default>& shipped_defaults();

}  // namespace pleat::detail
