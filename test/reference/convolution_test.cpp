#include "reference/convolution.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <map>
#include <sstream>

namespace pleat::reference {
namespace {

using Values = std::vector<double>;
using Row = std::map<std::string, std::string>;

std::vector<Row> edge_rows() {
  std::ifstream file(PLEAT_SOURCE_DIR "/suites/edge.csv");
  std::string header;
  std::getline(file, header);
  std::vector<Row> rows;
  for (std::string line; std::getline(file, line);) {
    std::istringstream titles(header);
    std::istringstream cells(line);
    Row& row = rows.emplace_back();
    for (std::string title; std::getline(titles, title, ',');) std::getline(cells, row[title], ',');
  }
  return rows;
}

Shape sizes(const std::string& cell) {
  std::istringstream parts(cell);
  Shape all;
  for (std::string part; std::getline(parts, part, 'x');) all.push_back(std::stol(part));
  return all;
}

Convolution problem_in(Row row) {
  if (row["pad_right"].empty()) row["pad_right"] = row["pad"];
  Convolution problem{std::stol(row["n"]), std::stol(row["c"]), std::stol(row["k"]), std::stol(row["groups"])};
  for (std::size_t axis = 0; axis < sizes(row["input"]).size(); ++axis) {
    const auto size = [&](const char* title) { return sizes(row[title]).at(axis % sizes(row[title]).size()); };
    problem.axes.push_back(
        {size("input"), size("filter"), size("stride"), size("dilation"), size("pad"), size("pad_right")});
  }
  return problem;
}

std::int64_t checksum(const Values& result) {
  std::int64_t sum = 0;
  for (std::int64_t i = 0; i < std::ssize(result); ++i) sum += std::llround(result[i]) * (i % 251 + 1);
  return sum;
}

TEST(Reference, MatchesEveryChecksumOfTheEdgeList) {
  const std::vector<Row> rows = edge_rows();
  ASSERT_GE(rows.size(), 29);
  for (const Row& row : rows) {
    SCOPED_TRACE(row.at("name"));
    const auto operation = [&](Direction direction) {
      return Operation(problem_in(row), direction, generated(Pattern::exact, DataType::fp32));
    };
    const Shape output = operation(Direction::forward).shape();
    EXPECT_EQ(Shape(output.begin() + 2, output.end()), sizes(row.at("output")));
    EXPECT_EQ(checksum(operation(Direction::forward).result()), std::stol(row.at("fwd_sum")));
    EXPECT_EQ(checksum(operation(Direction::data_gradient).result()), std::stol(row.at("dgrad_sum")));
    EXPECT_EQ(checksum(operation(Direction::weight_gradient).result()), std::stol(row.at("wgrad_sum")));
  }
}

TEST(Reference, TransposedScattersEachInputThroughTheFilter) {
  const Convolution problem{
      .axes = {{.input = 2, .filter = 3, .stride = 2, .pad_left = 1, .pad_right = 0, .output_pad = 1}},
      .transposed = true};
  Sources sources;
  sources.input = Source(Values{1, 10});
  sources.filter = Source(Values{1, 2, 3});
  EXPECT_EQ(Operation(problem, Direction::forward, sources).result(), (Values{2, 13, 20, 30, 0}));
}

// For any dy, <dy, conv(x, w)> = <dx, x> = <dw, w>.
TEST(Reference, TransposedGradientsAreAdjointToTheForwardPass) {
  const Convolution problem{.batch = 2,
                            .in_channels = 4,
                            .out_channels = 6,
                            .groups = 2,
                            .axes = {{3, 2, 2, 1, 0, 1, 1}, {4, 3, 1, 2, 1}, {5, 3, 3, 1, 2, 0, 2}},
                            .transposed = true};
  const Sources sources = generated(Pattern::exact, DataType::fp32);
  const auto inner_product = [&](Direction direction, const Source& other) {
    const Values result = Operation(problem, direction, sources).result();
    double sum = 0;
    for (std::int64_t i = 0; i < std::ssize(result); ++i) sum += result[i] * other[i];
    return sum;
  };
  const double forward = inner_product(Direction::forward, sources.output_gradient);
  EXPECT_NE(forward, 0);
  EXPECT_EQ(inner_product(Direction::data_gradient, sources.input), forward);
  EXPECT_EQ(inner_product(Direction::weight_gradient, sources.filter), forward);
  EXPECT_EQ(Operation(problem, Direction::weight_gradient, sources).shape(), (Shape{4, 3, 2, 3, 3}));
}

TEST(Reference, FusesAndTakesTheBiasGradient) {
  const Convolution problem{.batch = 2, .out_channels = 2, .axes = {{}}};
  const Sources sources{.input = Source(Values{1, 2}),
                        .filter = Source(Values{3, -4}),
                        .output_gradient = Source(Values{1, 2, 30, 40}),
                        .bias = Source(Values{100, 5}),
                        .residual = Source(Values{2, 8, 6, 8})};
  const Fusion fusion{.alpha = 2, .beta = 0.5, .bias = true, .activation = Activation::relu};
  EXPECT_EQ(Operation(problem, Direction::forward, sources, fusion).result(), (Values{107, 1, 115, 0}));
  EXPECT_EQ(Operation(problem, Direction::bias_gradient, sources).result(), (Values{31, 42}));
  EXPECT_NEAR(activate({.activation = Activation::gelu}, 1), 0.841344746068543, 1e-14);
  EXPECT_NEAR(activate({.activation = Activation::silu}, -1), -0.268941421369995, 1e-14);
  EXPECT_NEAR(activate({.activation = Activation::tanh_gelu}, 1), 0.841191990608277, 1e-14);
  EXPECT_NEAR(activate({.activation = Activation::mish}, 1), 0.865098388267310, 1e-14);
  EXPECT_NEAR(activate({.activation = Activation::sigmoid}, -1), 0.268941421369995, 1e-14);
  EXPECT_EQ(activate({.activation = Activation::hardswish}, 1.5), 1.125);
  EXPECT_EQ(activate({.activation = Activation::leaky_relu, .slope = 0.25F}, -2), -0.5);
  EXPECT_EQ(activate({.activation = Activation::clamp, .lowest = 2, .highest = 3}, 1), 2);
}

TEST(Reference, AnEmptyBatchHasAZeroWeightGradient) {
  const Convolution problem{.batch = 0, .in_channels = 2, .axes = {{.input = 4}}};
  const Sources sources = generated(Pattern::random, DataType::fp32);
  EXPECT_EQ(Operation(problem, Direction::forward, sources).result(), Values{});
  EXPECT_EQ(Operation(problem, Direction::weight_gradient, sources).result(), (Values{0, 0}));
}

}  // namespace
}  // namespace pleat::reference
