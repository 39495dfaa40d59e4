// An algorithm is a kernel with all that it takes to plan for it. docs/architecture.md shows how to write one.
//
// Planning is constexpr and includes no standard header. So the library runs it when a plan is made, a compiler runs it
// for static shapes, and a run-time compiler can read past it.
#pragma once

#include "../epilogue/tally_layout.hpp"
#include "../kernel/config.hpp"
#include "../problem/problem.hpp"
#include "../problem/simplify.hpp"

namespace pleat {

// A sentence that says why not, or null.
using Objection = const char*;

// In cycles of one multiprocessor. The defaults are an H100's.
struct CostModel {
  double launch_cycles = 3500;
  double memory_latency = 900;
  double cache_bytes_per_cycle = 44;
  double stream_bytes_per_cycle = 16;
  double vector_store_cycles = 0.06;  // For each element.
  double scalar_store_cycles = 0.15;
  double tile_cycles = 1200;
};

// The factors here, and in each algorithm's estimate, were fitted to an H100's times. The kernel after a copy
// starts during its end, which hides part of a launch.
struct Machine : CostModel {
  int multiprocessors = 132;

  [[nodiscard]] constexpr double cycles_to_stream(double bytes) const {
    return bytes / stream_bytes_per_cycle / multiprocessors;
  }
  // Of a kernel that reads and writes so many bytes.
  [[nodiscard]] constexpr double cycles_to_copy(double bytes) const {
    return 1.2 * launch_cycles + cycles_to_stream(2 * bytes);
  }
  // Of a kernel that adds up so many partial sums, each of so many bytes.
  [[nodiscard]] constexpr double cycles_to_add(double bytes, int splits) const {
    return 0.7 * launch_cycles + 1.85 * cycles_to_stream(bytes * splits) + 9.0 * splits;
  }
  // The same as a copy, but in scalars, `effort` times as slowly as a plain transposition.
  [[nodiscard]] constexpr double cycles_to_repack(double bytes, double effort = 1) const {
    return 0.55 * launch_cycles + effort * 1.5 * cycles_to_stream(2 * bytes);
  }
};

// One kernel's, in cycles of one multiprocessor.
struct Costs {
  double product = 0.5;  // For 1,024 multiply-adds.
  double element = 50;   // For 1,024 elements of the source, on their way into shared memory.
  // After other kernels have run, code comes slowly from the L2 cache. A short kernel saves so much of that.
  double head_start = 0;
};

// What an algorithm plans within.
struct Budget {
  Machine machine{};
  Costs costs{};
  int64 workspace_limit = Task::most_bytes;
  bool prepared_filter = false;  // The filter is packed beforehand, outside the workspace.
  bool adds_last = false;        // A weight gradient's sums go through the workspace, even if they are not split.
  // A tuner sets these. Where they are 0, the algorithm chooses.
  int splits = 0;
  int tile_rows = 0;
  // What the epilogue takes: 1 for a few multiply-adds, and more with a residual, an exponential or tallies.
  double epilogue_effort = 0;
  double prologue_effort = 1;    // Likewise.
  double activation_cycles = 0;  // For each element, where an activation takes far longer than SiLU.
};

// The bytes of the operands that the kernel finds in the workspace, and of a result that it leaves there.
struct Copies {
  int64 source = 0;
  int64 second = 0;
  int64 result = 0;

  [[nodiscard]] constexpr int64 bytes() const { return source + second + result; }
};

// What a plan would take.
struct Outlook {
  Objection objection = nullptr;
  double cycles = 0;              // Of all its steps. It only has to put algorithms in order.
  int64 packed_filter_bytes = 0;  // 0 if the kernel reads the filter where it is.
  int64 partial_sums_bytes = 0;
  int64 cleared_bytes = 0;  // Of the result, before the rest is solved.
  Alignments needs{};
  int splits = 1;
  int tile_rows = 0;  // Those of the result that one tile takes, if that can vary.
  int most_tile_rows = 0;
  Copies copies{};
  TallyLayout tallies{};  // If its kernel takes them. Whoever asked for them finds them room.

  [[nodiscard]] constexpr int64 workspace_bytes(bool prepared_filter) const {
    return copies.bytes() + (prepared_filter ? 0 : packed_filter_bytes) + partial_sums_bytes;
  }
};

template <class Schedule>
struct Proposal {
  Outlook outlook;
  Schedule schedule{};
};

// What a step does. Copies, a packed filter and partial sums lie in the workspace. `finish` makes the result from its
// copy.
enum class Duty { clear, copy_source, copy_second, pack_filter, multiply, add_splits, finish };

// The configuration of a kernel that has none.
struct NoConfig {
  bool operator==(const NoConfig&) const = default;
};

// A configuration as a tuning record holds it.
struct Tuning {
  GemmTile tile{};
  GemmWarps warps{};
  int stages = 0;
  int loader_groups = 0;  // 0 if all warps load and multiply.
  int vector_bytes = 0;
  int min_blocks = 1;

  bool operator==(const Tuning&) const = default;
};

// The words of a kernel's name, in their order. Tuning records hold names, so one must not change.
struct Naming {
  struct Operand {
    const char* word = nullptr;
    int bytes = 0;  // Of its vectors, unless they have 16.
  };

  const char* atom = "";
  Operand source{};
  Operand partner{};
  const char* taps = "";
  Array<const char*, 4> rewrites{};
  const char* loaders = "";
  const char* engine = "";
  const char* result = "";
};

// What a launch is given.
struct Pointers {
  const void* source = nullptr;
  const void* filter = nullptr;  // Or whatever else is the second operand.
  void* result = nullptr;
  void* partial_sums = nullptr;
  void* tallies = nullptr;
  // For the compiled library's prologue and epilogue.
  const float* prologue_scale = nullptr;
  const float* prologue_shift = nullptr;
  const void* joined_source = nullptr;
  float* means = nullptr;
  float* variances = nullptr;
  const void* bias = nullptr;
  const void* residual = nullptr;
  const float* scale = nullptr;
  const float* shift = nullptr;
  const float* input_scale = nullptr;
  const float* filter_scale = nullptr;
  const float* result_scale = nullptr;
  const void* norm_input = nullptr;
  const float* norm_scale = nullptr;
  const float* norm_shift = nullptr;
  bool follows_a_copy = false;  // Which it does not read, so a copy may run beside that.
};

namespace concepts {

PLEAT_MEMBER_CONCEPT(kernel);
PLEAT_MEMBER_CONCEPT(bind);
PLEAT_MEMBER_CONCEPT(steps);
PLEAT_MEMBER_CONCEPT(variations);

// One launch. kernel<config>(problem, schedule) makes its kernel with no pointers, and bind(kernel, pointers) gives it
// them.
template <class L>
concept Launch = requires {
  typename L::Config;
  typename L::Schedule;
  requires has_kernel<L>;
  requires has_bind<L>;
};

// steps(task, schedule, list) calls list.multiply() for the algorithm's own launch, and list.add<Duty, Launch>(task,
// schedule) for each other. variations(task, config, offer) offers the other configurations that are worth timing.
template <class A>
concept Algorithm = Launch<A> && requires(Task task, typename A::Config config, Promise promise, Budget budget) {
  A::rank;  // The axes that its kernel has, or 0 if it takes any number.
  A::fit(task, config, promise);
  A::propose(task, config, budget).schedule;
  A::naming(promise.role, config);
  A::tuning(config);
  requires has_steps<A>;
  requires has_variations<A>;
};

}  // namespace concepts

namespace detail {

constexpr double real(int64 count) { return static_cast<double>(count); }

// Of an algorithm or a feed. See Task::joined.
template <class Part>
inline constexpr bool joins = requires { requires Part::joins; };

template <class A>
constexpr Proposal<typename A::Schedule> propose_beside_steps(Task task, const typename A::Config& config,
                                                              Promise promise, Budget budget) {
  budget.workspace_limit -= task.reserved_bytes;
  if (budget.workspace_limit < 0)
    return {{"The summed filter or the partial moments would exceed the workspace limit."}};
  if (promise.wide || task.slices > 1) task.tallied_images = 0;
  auto proposal = A::propose(task, config, budget);
  // Reading the result again is taken for half a copy, which was not fitted to times. Where no kernel is asked for
  // tallies, it is the same for all.
  const double bytes = real(task.pixels()) * real(task.parts() * task.filters * task.slices) * task.result_bytes;
  if (!proposal.outlook.tallies.exists())
    proposal.outlook.cycles += budget.machine.cycles_to_repack(task.tallies_for_a_norm ? bytes : bytes / 2);
  return proposal;
}

}  // namespace detail

// Everything that must hold before an algorithm's kernel is made.
template <concepts::Algorithm A>
constexpr Proposal<typename A::Schedule> propose(const Task& task, const typename A::Config& config, Promise promise,
                                                 const Budget& budget) {
  if (!promise.wide && !task.narrow()) return {{"The problem needs 64-bit indices."}};
  if (task.joined_channels > 0 && !detail::joins<A>) return {{"It reads its source from one tensor."}};
  if (promise.borders != (task.padding_mode != PaddingMode::zeros)) return {{"It is for another padding mode."}};
  const auto solve = [&](const Task& own) -> Proposal<typename A::Schedule> {
    if (const Objection objection = A::fit(own, config, promise)) return {{objection}};
    return own.reserved_bytes == 0 ? A::propose(own, config, budget)
                                   : detail::propose_beside_steps<A>(own, config, promise, budget);
  };
  if (const int64 bytes = detail::bytes_to_clear(task); bytes > 0) {
    auto proposal = solve(detail::after_clearing(task));
    proposal.outlook.cleared_bytes = bytes;
    proposal.outlook.cycles += budget.machine.cycles_to_copy(static_cast<double>(bytes * task.slices) / 2);
    if (proposal.outlook.objection == nullptr) return proposal;
  }
  return solve(task);
}

// The task that a proposal's kernel and steps are made from.
constexpr Task as_solved(const Task& task, const Outlook& outlook) {
  return outlook.cleared_bytes > 0 ? detail::after_clearing(task) : task;
}

namespace detail {

// Of work beside a wait, which sets the pace where there is little work and otherwise adds little.
constexpr double overlapping(double work, double wait) { return work + wait * wait / greater(work + wait, 1.0); }

constexpr Objection objection_to_size(const Task& task, Promise promise, bool takes_an_empty_batch = false) {
  if (task.batch == 0 && !takes_an_empty_batch) return "The batch is empty.";
  return task.rank > promise.rank ? "The filter slides along more axes than it has." : nullptr;
}

// Each candidate splits a sum so that its `tiles` just fill so many quarters of the `places`. This gives the quickest.
template <int N, class Cycles>
constexpr int quickest_splits(const Array<int, N>& quarters, int64 places, int64 tiles, int64 most,
                              const Cycles& cycles) {
  int best = 0;
  int last = 0;
  double least = 0;
  for (const int count : quarters) {
    const auto splits = static_cast<int>(lesser(greater<int64>(places * count / 4 / tiles, 1), most));
    if (splits == last) continue;
    last = splits;
    const double taken = cycles(splits);
    if (best != 0 && taken >= least) continue;
    best = splits;
    least = taken;
  }
  return best;
}

template <class T, class Void>
PLEAT_HOST_DEVICE void point(T*& pointer, Void* memory) {
  pointer = static_cast<T*>(memory);
}

// A template's computed operand came with its pointers, and the compiled library's takes them at each launch.
template <class Operand>
PLEAT_HOST_DEVICE void bind_source([[maybe_unused]] Operand& source, [[maybe_unused]] const Pointers& pointers) {
  if constexpr (!is_computed<Operand>) {
    point(source.data, pointers.source);
  } else if constexpr (requires { source.functor.value.bind(source.parts, pointers); }) {
    source.functor.value.bind(source.parts, pointers);
  }
}

// The compiled library's epilogue takes its tensors at each launch.
template <class Epilogue>
PLEAT_HOST_DEVICE void bind_epilogue([[maybe_unused]] Epilogue& epilogue, [[maybe_unused]] const Pointers& pointers) {
  if constexpr (requires { epilogue.bind(pointers); }) epilogue.bind(pointers);
}

template <class Kernel>
PLEAT_HOST_DEVICE void bind_tallies([[maybe_unused]] Kernel& kernel, [[maybe_unused]] const Pointers& pointers) {
  if constexpr (requires { kernel.tallies.data; }) {
    if (kernel.tallies.view.span() > 0) point(kernel.tallies.data, pointers.tallies);
  }
}

}  // namespace detail
}  // namespace pleat
