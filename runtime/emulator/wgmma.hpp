// A warpgroup's products in flight. Each reads its operands when it starts, and faults if they have changed by the time
// it is awaited. In between, the registers of its sums hold poison.
#pragma once

#include <array>
#include <deque>
#include <pleat/utility/arch/host/engine.hpp>
#include <vector>

#include "async_copy.hpp"
#include "product.hpp"

namespace pleat::detail::emulation {

class Warpgroup {
 public:
  void reset();
  [[nodiscard]] bool is_busy() const { return !products_.empty(); }

  // `member` is a thread's place in the group.
  void begin(int member);
  void start(int member, const Wgmma& call, float* sums);
  void commit(int member);
  void await(int pending);

 private:
  static constexpr int members = 128;

  // The registers of the whole group that a chain of products adds to.
  struct Sums {
    int n = 0;
    int users = 0;
    std::array<float*, members> registers{};
    std::array<std::array<Column, 256>, 4> by_warp;
  };
  using Chunk = std::array<char, 16>;
  struct Product {
    Wgmma call;
    Sums* sums;
    bool heads_chain;
    std::array<Chunk, std::size_t{2} * 64> a;
    std::array<Chunk, std::size_t{2} * 256> b;
  };
  // Members run ahead of each other until they await.
  struct Progress {
    int64 started = 0;
    int64 committed = 0;
    bool begun = false;
  };

  void add_product(int member, const Wgmma& call, const float* registers);
  static void finish(Product& product);
  static void deliver(Sums& sums);

  std::array<Progress, members> progress_{};
  int64 committed_ = 0;
  CommitQueue<Product> products_;
  std::deque<Sums> sums_;
};

}  // namespace pleat::detail::emulation
