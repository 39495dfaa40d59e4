// Some of Hopper's kernels take so few problems that RandomProblems seldom draws one. These draw only near them.
#include <random>

#include "support.hpp"

namespace pleat::test {
namespace {

using std::int64_t;

class NarrowKernels : public OnEachDevice {
 protected:
  int64_t between(int64_t least, int64_t most) { return least + static_cast<int64_t>(random_() % (most - least + 1)); }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  Axis padded(Axis axis) {
    axis.input += (axis.filter - 1) * axis.dilation;
    axis.pad_left = between(0, axis.filter - 1);
    axis.pad_right = between(0, axis.filter);
    return axis;
  }

  static Convolution in_layout(Convolution problem, Layout layout) {
    problem.type = DataType::fp16;
    problem.input = problem.filter = problem.output = layout;
    return problem;
  }

  // Gives a problem its axes and layouts, and makes it one of the four kinds of correlation.
  Convolution sliding(Convolution problem, PlanOptions& options, int64_t widest = 9) {
    options.direction = pick({Direction::forward, Direction::data_gradient});
    problem.transposed = between(0, 3) == 0;
    for (int rank = pick({1, 2, 2, 3}); rank > 0; --rank) {
      problem.axes.push_back(padded({.input = rank == 3 ? 2 : between(3, rank == 1 ? widest : widest / 2),
                                     .filter = rank == 3 ? 2 : between(2, 4),
                                     .stride = pick({1, 1, 2, 3}),
                                     .dilation = pick({1, 1, 2})}));
    }
    problem = in_layout(problem, pick({Layout::nchw, Layout::nhwc}));
    problem.filter = pick({Layout::nchw, Layout::nhwc});
    return problem;
  }

  // draw(options) gives a problem. Kernels with `word` in their names must take half of them.
  template <class Draw>
  void expect_exact(const std::string& word, const Draw& draw) {
    const auto named = [&](const auto& verdict) { return verdict.kernel.find(word) != std::string::npos; };
    const int count = emulated() ? 16 : 300;
    int taken = 0;
    for (int turn = 0; turn < count; ++turn) {
      PlanOptions options;
      const Convolution problem = draw(options);
      const std::vector<KernelVerdict> verdicts = consider_kernels(problem, device(), options);
      if (device().architecture() != "sm_90a") GTEST_SKIP() << "Only Hopper has these kernels.";
      if (may_lack_kernels(device()) && std::ranges::none_of(verdicts, named))
        GTEST_SKIP() << "PLEAT_KERNEL_FILTER left them out.";

      options.prepared_filter = options.direction != Direction::weight_gradient && turn % 3 == 0;
      if (options.direction == Direction::forward && turn % 2 == 0)
        options.fusion = {.alpha = 2, .beta = -1, .bias = true, .activation = Activation::relu};
      driver::Trial trial(problem, device(), options, {.misalignment = turn % 5 == 4 ? pick({1, 2, 4}) : 0});
      for (const KernelVerdict& verdict : consider_kernels(problem, device(), options)) {
        if (!named(verdict) || !verdict.objection.empty() || (emulated() && taken > 3 * turn)) continue;
        options.kernel = verdict.kernel;
        EXPECT_EQ(trial.verify(Plan(problem, device(), options)).fault, "")
            << verdict.kernel << ": " << describe(problem, options);
        ++taken;
      }
    }
    EXPECT_GE(taken, count / 2);
  }

 private:
  std::mt19937_64 random_{5};
};

TEST_P(NarrowKernels, HaloGradients) {
  expect_exact("halo", [&](PlanOptions& options) {
    options.direction = Direction::weight_gradient;
    options.workspace_limit = pick<std::size_t>({1 << 19, 1 << 24});  // Few splits are long enough to lap the ring.
    const auto axis = [&](int64_t most) {
      return padded({.input = between(1, most), .filter = pick({2, 3, 3}), .dilation = pick({1, 1, 2, 3})});
    };
    const int64_t groups = pick({1, 1, 2, 6});
    Convolution problem{.batch = between(1, 3),
                        .in_channels = groups * (groups > 1 ? pick({4, 8, 16}) : pick({8, 72})),
                        .out_channels = groups * (groups > 1 ? pick({4, 8, 12}) : pick({3, 16, 72})),
                        .groups = groups,
                        .axes = {axis(9), axis(pick({20, 140}))}};
    if (between(0, 3) == 0)
      problem.axes = {padded({.input = 2, .filter = 2, .stride = pick({1, 2})}), axis(5), axis(9)};
    return in_layout(problem, pick({Layout::nchw, Layout::nhwc}));
  });
}

TEST_P(NarrowKernels, FoldedOutputs) {
  expect_exact("folded", [&](PlanOptions& options) {
    const bool backward = between(0, 1) == 0;
    const bool transposed = between(0, 2) == 0;
    options.direction = backward != transposed ? Direction::data_gradient : Direction::forward;
    const auto axis = [&] {
      return padded({.input = between(4, 16), .filter = between(3, 7), .stride = between(1, 2)});
    };
    const int64_t groups = pick({1, 1, 2});
    Convolution problem{.batch = between(1, 2),
                        .in_channels = groups * pick({8, 72}),
                        .out_channels = groups * between(1, 8),
                        .groups = groups,
                        .axes = {axis(), axis()},
                        .transposed = transposed};
    if (options.direction == Direction::data_gradient) std::swap(problem.in_channels, problem.out_channels);
    return in_layout(problem, pick({Layout::nchw, Layout::nhwc}));
  });
}

TEST_P(NarrowKernels, BundledGroups) {
  bool channels_last = false;  // In turn, since a build may have the kernel for only one layout.
  expect_exact("bundled", [&](PlanOptions& options) {
    channels_last = !channels_last;
    options.direction = pick({Direction::forward, Direction::data_gradient});
    const auto axis = [&] {
      return padded({.input = between(1, 12), .filter = between(2, 4), .dilation = between(1, 2)});
    };
    const int64_t groups = pick({4, 8});
    return in_layout({.batch = between(1, 3),
                      .in_channels = 16 * groups,
                      .out_channels = 16 * groups,
                      .groups = groups,
                      .axes = {axis(), axis()}},
                     channels_last ? Layout::nhwc : Layout::nchw);
  });
}

TEST_P(NarrowKernels, SpreadGradients) {
  expect_exact("spread", [&](PlanOptions& options) {
    options.direction = Direction::data_gradient;
    const auto axis = [&] { return Axis{.input = pick({4, 8, 12, 14, 14, 20, 9}), .stride = 2}; };
    const int64_t groups = pick({1, 1, 2});
    return in_layout({.batch = between(1, 4),
                      .in_channels = groups * pick({5, 64, 264}),
                      .out_channels = groups * pick({8, 72}),
                      .groups = groups,
                      .axes = {axis(), axis()}},
                     Layout::nchw);
  });
}

TEST_P(NarrowKernels, PairedPixels) {
  expect_exact("paired", [&](PlanOptions& options) {
    options.direction = Direction::weight_gradient;
    options.workspace_limit = pick<std::size_t>({0, 1 << 24, 1 << 24});  // With none, it stores the filter itself.
    Axis across = padded({.input = 0, .filter = between(1, 8), .stride = pick({2, 2, 4})});
    // Outputs come in vectors, and most widths are even.
    across.input = (pick({8, 24}) - 1) * across.stride + across.filter - across.pad_left - across.pad_right;
    if (across.input % 2 != 0 && between(0, 7) != 0) ++across.input;
    const Axis down =
        padded({.input = between(1, 24), .filter = between(1, 7), .stride = between(1, 2), .dilation = between(1, 2)});
    Convolution problem{.batch = between(1, 3),
                        .in_channels = pick({1, 3, 3, 4, 9}),
                        .out_channels = pick({8, 72}),
                        .axes = {down, across}};
    if (between(0, 4) == 0) problem.axes = {across};
    problem = in_layout(problem, pick({Layout::nchw, Layout::nhwc}));
    problem.filter = pick({Layout::nchw, Layout::nhwc});
    return problem;
  });
}

// A block takes several tiles, whose steps are few or lap the ring, with the filter kept or not.
TEST_P(NarrowKernels, WarpgroupsInTurn) {
  expect_exact("pingpong", [&](PlanOptions& options) {
    options.direction = pick({Direction::forward, Direction::data_gradient});
    const int64_t side = emulated() ? 36 : 260;
    return in_layout({.batch = between(1, 2),
                      .in_channels = pick({8, 24, 72, 136}),
                      .out_channels = pick({8, 24, 72}),
                      .axes = {padded({.input = side, .filter = pick({1, 1, 2})}),
                               padded({.input = side + between(0, 5), .filter = pick({1, 1, 3})})}},
                     Layout::nhwc);
  });
}

// A tap's last step may be half padding, and boxes end where the pixels and the filters do, in split sums too.
TEST_P(NarrowKernels, BoxesThatOverhang) {
  for (const char* word : {"x64_channels_tma", "shifts_tma", "shifts_pingpong_tma"}) {
    expect_exact(word, [&](PlanOptions& options) {
      options.direction = pick({Direction::forward, Direction::data_gradient});
      if (word[0] == 'x' && between(0, 2) == 0) options.direction = Direction::weight_gradient;
      const auto axis = [&] { return padded({.input = between(2, 9), .filter = between(2, 3)}); };
      return in_layout({.batch = between(1, 2),
                        .in_channels = pick({16, 48, 96, 136}),
                        .out_channels = pick({24, 80, 136}),
                        .axes = {axis(), axis()}},
                       Layout::nhwc);
    });
  }
}

TEST_P(NarrowKernels, Stencils) {
  expect_exact("stencil", [&](PlanOptions& options) {
    const int64_t groups = pick({1, 1, 3});
    return sliding({.batch = between(1, 2),
                    .in_channels = groups * pick({1, 3, 4, 8, 12, 24, 72}),
                    .out_channels = groups * pick({3, 16, 40}),
                    .groups = groups},
                   options, pick({12, 40}));
  });
}

TEST_P(NarrowKernels, StencilGradients) {
  expect_exact("stencil", [&](PlanOptions& options) {
    const int64_t groups = pick({1, 1, 3});
    Convolution problem = sliding({.batch = between(1, 3),
                                   .in_channels = groups * pick({1, 3, 8, 16, 24, 72}),
                                   .out_channels = groups * pick({3, 16, 40}),
                                   .groups = groups},
                                  options, pick({12, 40}));
    if (problem.axes.size() == 1) problem.axes[0] = padded({.input = 300, .filter = pick({3, 41, 80})});
    options.direction = Direction::weight_gradient;
    return problem;
  });
}

TEST_P(NarrowKernels, TapsThatFallOutsideAVolume) {
  expect_exact("channels_tma", [&](PlanOptions& options) {
    options.direction = Direction::data_gradient;
    const Axis outer{.input = between(1, 3), .filter = between(2, 4), .dilation = pick({1, 2})};
    const Axis inner{.input = between(10, 14), .filter = pick({1, 2}), .stride = pick({1, 1, 2})};
    return in_layout(
        {.batch = between(1, 2), .in_channels = 8, .out_channels = 8, .axes = {padded(outer), inner, inner}},
        Layout::nhwc);
  });
}

TEST_P(NarrowKernels, RepackedActivations) {
  expect_exact("repacked", [&](PlanOptions& options) {
    const Convolution problem =
        sliding({.batch = between(1, 3), .in_channels = pick({5, 20, 60}), .out_channels = pick({3, 12, 70})}, options);
    if (between(0, 2) == 0) options.direction = Direction::weight_gradient;
    return problem;
  });
}

TEST_P(NarrowKernels, PaddedGroups) {
  expect_exact("padded", [&](PlanOptions& options) {
    const int64_t groups = between(2, 3);
    return sliding({.batch = between(1, 3),
                    .in_channels = groups * pick({3, 20, 60}),
                    .out_channels = groups * pick({5, 18, 24}),
                    .groups = groups},
                   options);
  });
}

TEST_P(NarrowKernels, CopiedPatches) {
  expect_exact("im2col", [&](PlanOptions& options) {
    Convolution problem = sliding({.batch = between(1, 3), .in_channels = between(1, 8), .out_channels = 16}, options);
    problem.transposed = false;
    options.direction = pick({Direction::forward, Direction::weight_gradient, options.direction});
    return problem;
  });
}

TEST_P(NarrowKernels, TapsInColumns) {
  expect_exact("col2im", [&](PlanOptions& options) {
    Convolution problem =
        sliding({.batch = between(1, 2), .in_channels = pick({8, 72}), .out_channels = between(1, 5)}, options);
    if (options.direction == Direction::data_gradient) std::swap(problem.in_channels, problem.out_channels);
    return problem;
  });
}

TEST_P(NarrowKernels, ShuffledPixels) {
  expect_exact("shuffled", [&](PlanOptions& options) {
    Convolution problem{.batch = between(1, 3), .in_channels = pick({1, 3, 8}), .out_channels = pick({12, 72})};
    problem.transposed = between(0, 1) == 0;
    options.direction = problem.transposed ? Direction::forward : Direction::data_gradient;
    if (problem.transposed) std::swap(problem.in_channels, problem.out_channels);
    for (int rank = pick({2, 2, 3}); rank > 0; --rank) {
      const int64_t side = rank == 1 ? pick({2, 3, 8}) : between(2, 3);
      problem.axes.push_back(
          {.input = between(1, 4) * (problem.transposed ? 1 : side), .filter = side, .stride = side});
    }
    problem = in_layout(problem, pick({Layout::nchw, Layout::nhwc}));
    problem.filter = pick({Layout::nchw, Layout::nhwc});
    return problem;
  });
}

PLEAT_TEST_ON_EACH_DEVICE(NarrowKernels);

}  // namespace
}  // namespace pleat::test
