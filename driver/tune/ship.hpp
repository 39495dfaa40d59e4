// Copies a store's records into the files that are built into the library.
#pragma once

#include <string>
#include <vector>

namespace pleat::driver {

struct Shipment {
  struct File {
    std::string path;
    std::size_t changed = 0;
    std::size_t records = 0;
  };

  std::vector<File> files;  // One for each device.
  std::string warning;      // About the store.
};

// Records that the folder has and the store lacks stay as they are.
Shipment ship(const std::string& db, const std::string& folder);

}  // namespace pleat::driver
