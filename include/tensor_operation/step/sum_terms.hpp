// Adds up each row of a small matrix (element, term), in fp32. Host only.
#pragma once

#include "../epilogue/recheck.hpp"
#include "../plan/built_in.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Terms>
struct SumTerms {
  using T = typename Terms::Element;
  static constexpr int threads = 256;
  static constexpr bool starts_early = true;

  Terms terms;
  T* sums = nullptr;

  [[nodiscard]] int blocks() const { return static_cast<int>(ceil_div(terms.view.lengths()[0], threads)); }
  static void bind(SumTerms& kernel, const Pointers& pointers) { point(kernel.sums, pointers.result); }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const int element = block_index() * threads + thread_index();
    const auto lengths = terms.view.lengths();
    release_next_kernel();
    await_previous_kernel();
    Vector<float, 1> sum{};
    for (int term = 0; term < lengths[1]; ++term) sum.set(0, sum[0] + element_of(terms, element, term));
    global_store(Buffer<T, int>{sums, static_cast<int>(lengths[0])}, element, element < lengths[0], convert<T>(sum));
  }
};

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
