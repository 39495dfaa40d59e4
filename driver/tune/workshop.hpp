// Does slow jobs, such as compiling, on every core and in the order given, while the caller uses their results.
#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace pleat::driver {

class Workshop {
 public:
  // A job must not throw. With 0 threads, there is one for each core.
  explicit Workshop(std::vector<std::function<void()>> jobs, int threads = 0);
  // Waits for the jobs that have begun, and drops the rest.
  ~Workshop() { next_ = jobs_.size(); }
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;

 private:
  std::vector<std::function<void()>> jobs_;
  std::atomic<std::size_t> next_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace pleat::driver
