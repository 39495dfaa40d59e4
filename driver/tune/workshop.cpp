#include "workshop.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

namespace pleat::driver {
namespace {

// A container or a batch system may allow fewer than the machine has.
int usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

Workshop::Workshop(std::vector<std::function<void()>> jobs, int threads) : jobs_(std::move(jobs)) {
  const auto count = std::min<std::size_t>(threads > 0 ? threads : usable_cores(), jobs_.size());
  while (threads_.size() < count) {
    threads_.emplace_back([this] {
      // On Linux this is the thread's own. The caller's thread feeds the GPU, and must not wait for a core.
      setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
      for (std::size_t job = next_++; job < jobs_.size(); job = next_++) jobs_[job]();
    });
  }
}

}  // namespace pleat::driver
