// Kernels short enough to write inside a test. Emulator only.
#pragma once

#include "harness.hpp"

namespace pleat::test {

inline constexpr int lambda_shared_bytes = 32 * 1024;

template <int Threads, class Body>
struct LambdaKernel {
  static constexpr const char* name = "under test";
  static constexpr int threads = Threads;
  static constexpr int shared_bytes = lambda_shared_bytes;
  Body body;

  void operator()(char* shared) const { body(reinterpret_cast<int*>(shared), thread_index()); }
};

// Runs body(int* shared, int thread).
template <int Threads = 64, class Body>
void run_threads(Body body, int blocks = 1) {
  launch(LambdaKernel<Threads, Body>{body}, blocks);
}

// The sentence of the device fault that `action` throws.
template <class Action>
std::string fault_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.kind() == Error::Kind::device_fault ? error.what() : "another error";
  }
  return "no fault";
}

template <int Threads = 64, class Body>
std::string fault_in(Body body) {
  return fault_of([&] { run_threads<Threads>(body); });
}

inline testing::AssertionResult says(const std::string& sentence, const std::string& words) {
  if (sentence.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << sentence << "' lacks '" << words << "'";
}

}  // namespace pleat::test
