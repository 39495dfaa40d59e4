// What a whole run came to.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "driver/outcome.hpp"

namespace pleat::driver {

class Summary {
 public:
  void add(const Outcome& outcome);
  void add_refusal() { ++refused_; }

  // What a reader of the table should know: sampling, and how the peer's problem differed.
  [[nodiscard]] std::string notes() const;
  // Counts and geometric means, in lines.
  [[nodiscard]] std::string totals() const;

 private:
  // Of one problem and direction, on a GPU.
  struct Times {
    double operations;
    double chosen;
    double fastest;
    std::optional<double> peer;
  };

  static std::string means(const std::vector<Times>& all);

  int passed_ = 0, wrong_ = 0, unchecked_ = 0, refused_ = 0;
  bool chosen_was_timed_ = false;
  std::map<Direction, std::vector<Times>> times_;
  std::set<std::string> notes_;
};

}  // namespace pleat::driver
