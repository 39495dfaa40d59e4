// One mma.sync, against plain loops.
#pragma once

#include "harness.hpp"

namespace pleat::test {

template <class T>
struct MmaSync {
  static constexpr int threads = 32;
  static constexpr int word = 4 / sizeof(T);
  static constexpr int k = 8 * word;
  Buffer<T> a;
  Buffer<T> b;
  Accumulator<T>* c;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const int row = thread_index() / 4;
    const int quad = thread_index() % 4;
    const int first = row * k + quad * word;
    Vector<T, 4 * word> a_part{};
    Vector<T, 2 * word> b_part{};
    for (int i = 0; i < 4; ++i) a_part.set_piece(i, global_load<word>(a, first + i % 2 * 8 * k + i / 2 * k / 2, true));
    for (int i = 0; i < 2; ++i) b_part.set_piece(i, global_load<word>(b, first + i * k / 2, true));

    Accumulator<T>* const own = &c[row * 8 + quad * 2];
    Array<Accumulator<T>, 4> sums{{own[0], own[1], own[64], own[65]}};
    detail::mma_sync<T>(sums, a_part, b_part);
    for (int i = 0; i < 4; ++i) own[i / 2 * 64 + i % 2] = sums[i];
  }
};

template <class T>
void expect_mma_sync(const std::vector<T>& a = small_integers<T>(16 * MmaSync<T>::k, 1)) {
  const auto b = small_integers<T>(8 * MmaSync<T>::k, 2);
  const auto c = small_integers<Accumulator<T>>(16 * 8, 3);
  const DeviceArray<T> device_a(a);
  const DeviceArray<T> device_b(b);
  const DeviceArray<Accumulator<T>> device_c(c);
  launch(MmaSync<T>{device_a.buffer(), device_b.buffer(), device_c.data()}, 1);
  EXPECT_EQ(device_c.read(), multiply_rows(a, b, MmaSync<T>::k, c));
}

}  // namespace pleat::test
