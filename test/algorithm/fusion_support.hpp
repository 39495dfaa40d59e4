// One small convolution, for the tests of what is fused with it. A plain compiler runs those in the emulator, and nvcc
// on a GPU.
#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <pleat/tensor_operation/prepare.hpp>

#include "../primitives/harness.hpp"

namespace pleat::test {

constexpr int images = 2, narrow = 8, wide = 24, channels = narrow + wide, filters = 8, side = 13, taps = 3;

template <int N, int C, int Side>
constexpr auto nchw() {
  constexpr Constant<Side> length;
  return packed(dim<"n">(Constant<N>{}), dim<"c">(Constant<C>{}), dim<"h">(length), dim<"w">(length));
}
template <int N, int C, int Side>
constexpr auto nhwc() {
  constexpr Constant<Side> length;
  return packed(dim<"n">(Constant<N>{}), dim<"h">(length), dim<"w">(length), dim<"c">(Constant<C>{}));
}

constexpr auto convolution = convolve(slide<"h">(1_c, 1_c), slide<"w">(1_c, 1_c));
constexpr auto filter_view = nhwc<filters, channels, taps>().rename<"n", "k">();

// An image of a quarter of the channels and twice the side, as the convolution's output.
constexpr auto shuffled_view = nhwc<images, filters / 4, 2 * side>()
                                   .unmerge<"h">(dim<"h">(Constant<side>{}), dim<"down">(2_c))
                                   .unmerge<"w">(dim<"w">(Constant<side>{}), dim<"across">(2_c))
                                   .merge<"c", "c", "down", "across">();

// Numbers from -2 to 2, on the host and on the device.
template <class T, class View>
struct Array4 {
  Array4(const View& own, uint32 seed) : view(own), host(values(own.span(), seed)), device(host) {}

  [[nodiscard]] auto tensor() const { return pleat::tensor(device.data(), view); }
  void fetch() { host = device.read(); }
  void set(int offset, float value) {
    host[offset] = convert<T>(value);
    copy_bytes(device.data(), host.data(), host.size() * sizeof(T));
  }
  // In the order n (or k), c, h, w.
  template <class First = detail::Label<'n'>>
  [[nodiscard]] float at(int n, int c, int h, int w) const {
    return convert<float>(host[view.template reorder<First::name, "c", "h", "w">().offset({n, c, h, w})]);
  }

  static std::vector<T> values(int count, uint32 seed) {
    std::vector<T> all = small_integers<T>(count, seed);
    for (T& value : all) value = convert<T>(std::trunc(convert<float>(value) / 3));
    return all;
  }

  View view;
  std::vector<T> host;
  DeviceArray<T> device;
};

template <class T, class View>
Array4<T, View> filled(const View& view, uint32 seed) {
  return {view, seed};
}

// Calls visit(n, c, h, w) for each element of an image.
template <class Visit>
void each_element(int count, int depth, int length, const Visit& visit) {
  for (int i = 0; i < count * depth * length * length; ++i)
    visit(i / length / length / depth, i / length / length % depth, i / length % length, i % length);
}

inline float rounded(float value) { return convert<float>(convert<float16>(value)); }

inline void run(const Prepared& plan, const char* kernel) {
  EXPECT_THAT(plan.kernel(), testing::ContainsRegex(kernel));
  const DeviceArray<char> workspace(static_cast<int>(plan.workspace_bytes()) + 1, 0);
  plan.run(workspace.data());
}

inline auto refused(const char* words) { return testing::ThrowsMessage<Error>(testing::HasSubstr(words)); }

// One tensor, as it lies.
struct PlainInput {
  decltype(filled<float16>(nhwc<images, channels, side>(), 0)) all{{}, 1};

  [[nodiscard]] auto operand() const { return all.tensor(); }
  [[nodiscard]] float at(int n, int c, int h, int w) const {
    return h < 0 || h >= side || w < 0 || w >= side ? 0 : all.at(n, c, h, w);
  }
};

template <class Algorithm, typename Algorithm::Config Config>
struct By {
  template <class AnyProblem>
  Prepared operator()(const AnyProblem& problem) const {
    return prepare<Algorithm, Config>(problem);
  }
};

template <Gpu G>
struct ByChoice {
  template <class AnyProblem>
  Prepared operator()(const AnyProblem& problem) const {
    return prepare<Preferences{.gpu = G}>(problem);
  }
};

constexpr auto planar_result = nchw<images, filters, side>();
constexpr auto interleaved_result = nhwc<images, filters, side>();

}  // namespace pleat::test
