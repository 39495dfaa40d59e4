// Bad input gets an error that names the value and the rule, before anything is written.
#include <gmock/gmock.h>

#include "support.hpp"

namespace pleat::test {
namespace {

TEST(Refusals, OfProblemsAndOptions) {
  using Change = void (*)(Convolution&, PlanOptions&);
  const std::pair<Change, const char*> cases[] = {
      {[](auto& p, auto&) { p.batch = -1; }, "batch is -1, but must be at least 0"},
      {[](auto& p, auto&) { p.in_channels = 0; }, "input channels is 0, but must be at least 1"},
      {[](auto& p, auto&) { p.groups = 0; }, "groups is 0"},
      {[](auto& p, auto&) { p.groups = 3; }, "is 8, but must be a multiple of the 3 groups"},
      {[](auto& p, auto&) { p.axes.clear(); }, "axes is 0, but must be 1, 2 or 3"},
      {[](auto& p, auto&) { p.axes[0].input = 0; }, "input's height is 0"},
      {[](auto& p, auto&) { p.axes[1].filter = -3; }, "filter's width is -3"},
      {[](auto& p, auto&) { p.axes[0].stride = 0; }, "stride's height is 0"},
      {[](auto& p, auto&) { p.axes[0].dilation = 0; }, "dilation's height is 0"},
      {[](auto& p, auto&) { p.axes[0].pad_right = -1; }, "trailing padding's height is -1"},
      {[](auto& p, auto&) { p.axes[0].output_pad = 1; }, "only a transposed convolution"},
      {[](auto& p, auto&) { p.transposed = true, p.axes[0].output_pad = 1; }, "less than the stride or the dilation"},
      {[](auto& p, auto&) { p.axes[0].dilation = 4; },
       "would be empty: the dilated filter, 9, must fit in the padded input, 7"},
      {[](auto& p, auto&) { p.transposed = true, p.axes[0].pad_left = 6; }, "would be empty: the padding, 7,"},
      {[](auto& p, auto&) { p.batch = 1L << 60; }, "overflows 64-bit"},
      {[](auto& p, auto&) { p.batch = 1L << 40, p.input = Layout::chwn; }, "more tiles than a grid has blocks"},
      {[](auto& p, auto&) { p.axes[0].dilation = 1L << 62; }, "overflows 64-bit"},
      {[](auto& p, auto&) { p.input = Format(Shape{1, 2}); }, "has 2 strides, but needs one for each of its 4"},
      {[](auto& p, auto&) { p.input = Format(Shape{200, -1, 40, 8}); }, "input is -1, but must not be negative"},
      {[](auto& p, auto&) { p.output = Format(Shape{200, 0, 40, 8}); }, "must not overlap itself"},
      {[](auto& p, auto&) { p.output = Format(Shape{4, 1, 3, 2}); }, "400 elements in 32 places"},
      {[](auto& p, auto& o) { p.type = DataType::int8, o.direction = Direction::data_gradient; }, "no gradients"},
      {[](auto& p, auto& o) { p.type = DataType::int8, o.fusion.alpha = 0.5; }, "is 0.5, but with int8"},
      {[](auto& p, auto& o) { p.type = DataType::int8, o.fusion.beta = 1e-8F; }, "is 1e-08, but with int8"},
      {[](auto& p, auto&) { p.groups = p.in_channels = p.out_channels = 1L << 32; }, "come to 4294967296, but"},
      {[](auto&, auto& o) { o.direction = Direction::data_gradient, o.fusion.bias = true; }, "only the forward pass"},
      {[](auto&, auto& o) { o.direction = Direction::weight_gradient, o.prepared_filter = true; }, "reads no filter"},
      {[](auto&, auto& o) { o.kernel = "fastest"; }, "no kernel named 'fastest'"},
  };
  for (const auto& [change, words] : cases) {
    Convolution problem = square(2, 8, 8, 5, 3);
    PlanOptions options;
    change(problem, options);
    EXPECT_THAT([&] { Plan(problem, Device(), options); }, is_refused_with(words));
  }
}

TEST(Refusals, OfOperands) {
  const PlanOptions options{.direction = Direction::weight_gradient};
  const Plan plan(square(8, 8, 8, 16, 1), Device(), options);
  ASSERT_GT(plan.workspace_bytes(), 0);

  // Nothing may touch these: on a GPU they are not even device memory.
  alignas(16) char bytes[32] = {};
  const Operands sound{.input = bytes,
                       .output_gradient = bytes,
                       .result = bytes,
                       .workspace = bytes,
                       .workspace_bytes = plan.workspace_bytes()};
  const auto run_with = [&](auto member, auto value) {
    Operands operands = sound;
    operands.*member = value;
    return [=] { plan.run(operands); };
  };
  EXPECT_THAT(run_with(&Operands::input, nullptr), is_refused_with("input is a null pointer"));
  EXPECT_THAT(run_with(&Operands::output_gradient, nullptr), is_refused_with("gradient is a null pointer"));
  EXPECT_THAT(run_with(&Operands::result, nullptr), is_refused_with("result is a null pointer"));
  EXPECT_THAT(run_with(&Operands::workspace, nullptr), is_refused_with("workspace is a null pointer"));
  EXPECT_THAT(run_with(&Operands::input, bytes + 1), is_refused_with("1 bytes past a multiple of 2"));
  EXPECT_THAT(run_with(&Operands::workspace, bytes + 8), is_refused_with("8 bytes past a multiple of 16"));
  EXPECT_THAT(run_with(&Operands::workspace_bytes, std::size_t{3}),
              is_refused_with("workspace has 3 bytes, but this plan needs"));
  EXPECT_THAT(bytes, testing::Each(0));
}

}  // namespace
}  // namespace pleat::test
