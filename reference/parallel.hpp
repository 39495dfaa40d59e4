#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

namespace pleat::reference {

// Calls body(0) to body(count - 1) on the host's cores. `cost` is one call's, in multiplications: small jobs start no
// thread.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t cost, const Body& body) {
  const std::int64_t chunk = std::max<std::int64_t>(1, (1 << 18) / cost);
  std::atomic<std::int64_t> next = 0;
  const auto work = [&] {
    for (std::int64_t first = next.fetch_add(chunk); first < count; first = next.fetch_add(chunk)) {
      for (std::int64_t i = first; i < std::min(first + chunk, count); ++i) body(i);
    }
  };
  const std::int64_t threads = std::min<std::int64_t>(std::thread::hardware_concurrency(), count / chunk);
  std::vector<std::jthread> others;
  for (std::int64_t i = 1; i < threads; ++i) others.emplace_back(work);
  work();
}

}  // namespace pleat::reference
