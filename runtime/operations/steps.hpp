// The launches that a plan makes. There is one, unless a tensor spans 2 GiB, a sum is split or a vector has a tail.
#pragma once

#include <array>
#include <cstddef>
#include <pleat/runtime/device.hpp>
#include <pleat/runtime/provenance.hpp>
#include <vector>

#include "../launch/launcher.hpp"
#include "../tuning/configuration.hpp"

namespace pleat::detail {

struct Step {
  enum class Route { direct, to_workspace, from_workspace };

  OwnedLauncher launcher{};
  OwnedLauncher stand_in{};  // Runs instead where a pointer is not aligned for the launcher.
  // In bytes, for the two inputs and the result. The workspace takes the place of the one that the route says.
  std::array<int64, 3> offsets{};
  std::array<int, 3> alignments{1, 1, 1};
  Route route = Route::direct;
};

struct Steps {
  Device device;
  Configuration configuration;
  Provenance provenance;
  std::vector<Step> list{};
  std::size_t workspace_bytes = 0;

  void run(const void* first, const void* second, void* result, void* workspace, void* stream) const;
};

}  // namespace pleat::detail
