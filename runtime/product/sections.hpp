// Cuts a task that slices serve badly or not at all, such as one whose filter has 2 GiB, into sections: runs of groups,
// or else runs of each group's filters. Each is a task of its own, and they write different results.
#pragma once

#include "slices.hpp"

namespace pleat::detail {

class Sections {
 public:
  // A section's filter may span as much as the whole. It is then staged, in up to a quarter of the workspace.
  Sections(const Task& whole, int64 workspace_limit);

  // If not, first() is the whole task.
  [[nodiscard]] bool exist() const { return staged_ || count() > 1; }
  [[nodiscard]] int64 count() const { return ceil_div(whole_.groups, groups_) * ceil_div(whole_.filters, filters_); }
  [[nodiscard]] int64 staged_bytes() const;

  // Each section has the shape of one of these two.
  [[nodiscard]] Task first() const { return exist() ? task_of(groups_, filters_) : whole_; }
  [[nodiscard]] Task last() const;

  // Turns the plan of the first section into that of the whole.
  void repeat(Planned& first, const Planned& last, const Fusion& fusion) const;

 private:
  // Of a section.
  struct Corner {
    int64 group;
    int64 filter;
  };

  [[nodiscard]] Task task_of(int64 groups, int64 filters) const;
  bool cut_in_place(int64 workspace_limit);
  bool cut_with_copies(int64 workspace_limit);
  void place(std::vector<Step>& steps, Corner corner, const Fusion& fusion) const;
  void stage(std::vector<Step>& steps, Corner corner, Place copy, int aligned_to, const Device& device) const;

  Task whole_;
  int64 groups_;  // Of a section.
  int64 filters_;
  bool staged_ = false;
};

}  // namespace pleat::detail
