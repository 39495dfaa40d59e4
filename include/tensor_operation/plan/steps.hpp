// A plan is a list of steps, each a kernel that lacks only its pointers. Host only.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "../algorithm/algorithm.hpp"

namespace pleat::detail {

class Launcher {
 public:
  virtual ~Launcher() = default;
  // Threads may call it together.
  virtual void launch(const Pointers& pointers, void* stream) const = 0;
};

using OwnedLauncher = std::shared_ptr<const Launcher>;

// Through the base, so that a kernel's type makes no more code.
template <class Base = Launcher>
std::shared_ptr<const Base> owned(const Plain<Base>* object) {
  return std::shared_ptr<const Base>(object);
}

inline Alignments alignments_of(const Pointers& pointers) {
  const int beside = lesser(alignment_of(pointers.residual), alignment_of(pointers.norm_input));
  return {alignment_of(pointers.source), alignment_of(pointers.filter), lesser(alignment_of(pointers.result), beside)};
}

// An operand that is not read may be null.
template <class Void>
Void* advanced(Void* pointer, int64 bytes) {
  using Byte = Choose<same<Void, void>, char, const char>;
  return pointer == nullptr ? nullptr : static_cast<Byte*>(pointer) + bytes;
}

// So many bytes into one of a run's buffers.
struct Place {
  enum Buffer { source, second, result, workspace, residual, joined, none };
  Buffer buffer;
  int64 offset = 0;
};

struct Step {
  OwnedLauncher launcher{};
  Duty duty = Duty::multiply;
  Place source{Place::source};
  Place second{Place::second};
  Place result{Place::result};
  Place partial_sums{Place::workspace};
  Place residual{Place::residual};
  int64 tallies = 0;  // Where they start in the workspace.

  // The workspace holds the copies, then the packed filter unless that is `prepared` elsewhere, and then partial sums.
  void place(const Outlook& outlook, Place prepared = {Place::none}) {
    const Copies& copies = outlook.copies;
    const Place of_source{Place::workspace};
    const Place of_second{Place::workspace, copies.source};
    const Place of_result{Place::workspace, copies.source + copies.second};
    const bool packs_here = prepared.buffer == Place::none;
    const Place packed = packs_here ? Place{Place::workspace, copies.bytes()} : prepared;
    partial_sums.offset = copies.bytes() + (packs_here ? outlook.packed_filter_bytes : 0);

    if (duty == Duty::copy_source) result = of_source;
    if (duty == Duty::copy_second) *this = {launcher, duty, second, second, of_second};
    if (duty == Duty::pack_filter) result = packed;
    if (duty == Duty::finish) source = of_result;
    if (duty != Duty::multiply && duty != Duty::add_splits) return;
    if (copies.source > 0) source = of_source;
    if (copies.second > 0) second = of_second;
    if (copies.result > 0) result = of_result;
    if (outlook.packed_filter_bytes > 0 || !packs_here) second = packed;
  }
};

// Sends what the steps do with one buffer to another place.
inline void redirect(std::vector<Step>& steps, Place::Buffer buffer, Place to) {
  for (Step& step : steps) {
    for (Place* place : {&step.source, &step.second, &step.result, &step.residual}) {
      if (place->buffer == buffer) *place = {to.buffer, to.offset + place->offset};
    }
  }
}

// The workspace is given as the partial sums.
inline void run(const std::vector<Step>& steps, const Pointers& given, void* stream) {
  const void* const buffers[] = {given.source,   given.filter,        given.result, given.partial_sums,
                                 given.residual, given.joined_source, nullptr};
  const auto at = [&](Place place) { return const_cast<void*>(advanced(buffers[place.buffer], place.offset)); };
  Duty last = Duty::multiply;
  for (const Step& step : steps) {
    Pointers own = given;
    own.follows_a_copy = std::exchange(last, step.duty) == Duty::copy_source;
    own.source = at(step.source);
    own.filter = at(step.second);
    own.result = at(step.result);
    own.partial_sums = at(step.partial_sums);
    own.residual = at(step.residual);
    own.tallies = at({Place::workspace, step.tallies});
    step.launcher->launch(own, stream);
  }
}

// Such as "wgmma_128x256x64_runs_2d_shifts".
inline std::string kernel_name(const Naming& words, const GemmTile& tile, Promise promise) {
  std::string name = words.atom;
  const auto add = [&](const char* before, int number, const char* after = "") {
    name.append(before).append(std::to_string(number)).append(after);
  };
  add("_", tile.m, "x");
  add("", tile.n, "x");
  add("", tile.k);
  for (const Naming::Operand& operand : {words.source, words.partner}) {
    if (operand.word != nullptr) name.append("_").append(operand.word);
    if (operand.bytes != 0) add("", operand.bytes, "b");
  }
  if (promise.rank != 3) add("_", promise.rank, "d");
  name += words.taps;
  for (const char* rewrite : words.rewrites) name += rewrite == nullptr ? "" : rewrite;
  if (promise.borders) name += "_bordered";
  if (promise.norm) name += "_norm";
  return name.append(words.loaders).append(words.engine).append(words.result).append(promise.wide ? "_wide" : "");
}

template <class Algorithm>
std::string kernel_name(const typename Algorithm::Config& config, Promise promise) {
  return kernel_name(Algorithm::naming(promise.role, config), Algorithm::tuning(config).tile, promise);
}

}  // namespace pleat::detail
