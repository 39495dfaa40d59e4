// Tells a problem and direction that came before, however it was spelled.
#pragma once

#include <bitset>
#include <string>
#include <unordered_map>

#include "job.hpp"

namespace pleat::driver {

class SeenProblems {
 public:
  // Only what was not refused should be added, so that a later, good spelling of it still counts.
  void add(const Job& job, Direction direction);
  // Takes from the job the directions that were added.
  void drop_from(Job& job) const;

 private:
  // A bit for each direction, with and without a bias.
  std::unordered_map<std::string, std::bitset<6>> passes_;
};

}  // namespace pleat::driver
