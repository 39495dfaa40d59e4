// The compiled library: plan once, then run on your own pointers and stream. No kernel is compiled here.
#include <algorithm>
#include <pleat/runtime/plan.hpp>

#include "support.hpp"

int main() {
  const example::Memory<float> x(2 * 5 * 7 * 7), f(6 * 5 * 3 * 3), bias(6), y(2 * 6 * 7 * 7);
  void* stream = example::new_stream();

  const pleat::Axis axis{.input = 7, .filter = 3, .pad_left = 1};
  const pleat::Convolution problem{.batch = 2, .in_channels = 5, .out_channels = 6, .axes = {axis, axis}};
  const pleat::Plan plan(problem, pleat::Device(example::device),
                         {.fusion = {.bias = true, .activation = pleat::Activation::relu}});

  const example::Memory<char> workspace(plan.workspace_bytes());
  plan.run({.input = x.data(),
            .filter = f.data(),
            .bias = bias.data(),
            .result = y.data(),
            .workspace = workspace.data(),
            .workspace_bytes = plan.workspace_bytes()},
           stream);
  example::wait_for(stream);

  std::printf("The plan ran %s.\n", plan.kernel().c_str());
  return example::check(2, 6, 7, [&](int n, int k, int ho, int wo) {
    const float sum = example::convolution_at(5, 7, ho, wo, [&](int c, int h, int w, int r, int s) {
      return x[((n * 5 + c) * 7 + h) * 7 + w] * f[((k * 5 + c) * 3 + r) * 3 + s];
    });
    return y[((n * 6 + k) * 7 + ho) * 7 + wo] == std::max(sum + bias[k], 0.0F);
  });
}
