#include "job.hpp"

#include <algorithm>
#include <array>

#include "driver/harness/text.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

using std::int64_t;

// In the order of their enums.
constexpr std::array direction_names{"fwd", "dgrad", "wgrad", "bgrad"};
constexpr std::array type_names{"fp32", "fp16", "bf16", "int8", "fp8", "e5m2", "e4m3fnuz", "e5m2fnuz"};
constexpr std::array padding_names{"zeros", "reflect", "replicate", "circular"};
constexpr std::array math_names{"fp32", "tf32", "tf32x3"};

DataType type_named(std::string_view name) { return enum_named<DataType>(type_names, name == "e4m3" ? "fp8" : name); }

void refuse_unsupported(const Flags& flags) {
  struct Feature {
    const char* flag;
    const char* only_value;
    const char* lack;
  };
  constexpr std::array<Feature, 6> features{{{"pad_val", "0", "pads only with zeros"},
                                             {"tensor_vect", "0", "has no vectorised layouts"},
                                             {"vector_length", "1", "has no vectorised layouts"},
                                             {"in_cast_type", "-1", "has no casts"},
                                             {"wei_cast_type", "-1", "has no casts"},
                                             {"out_cast_type", "-1", "has no casts"}}};
  for (const auto& [flag, only_value, lack] : features) {
    const std::string_view value = flags.word(flag, only_value);
    if (value != only_value) {
      refuse("{} is {}, but must be {}: Pleat {}.", flags.origin(flag), quote(value), only_value, lack);
    }
  }
}

Layout layout_from(const Flags& flags, const char* flag, std::size_t rank) {
  const std::string_view word = flags.word(flag, "nchw");
  if (word.size() == 5 && rank != 3) {
    refuse("{} is {}, which needs 3 spatial dimensions, but the problem has {}.", flags.origin(flag),
           word == "ncdhw" ? "NCDHW" : "NDHWC", rank);
  }
  return word == "chwn" ? Layout::chwn : word.ends_with('c') ? Layout::nhwc : Layout::nchw;
}

Axis axis_from(const Flags& flags, char letter, bool transposed) {
  const auto number = [&](const char* stem, int64_t fallback, int64_t least) {
    return flags.number(stem + std::string(1, letter), fallback, least);
  };
  Axis axis{.input = number("in_", 32, 1),
            .filter = number("fil_", 3, 1),
            .stride = number("conv_stride_", 1, 1),
            .dilation = number("dilation_", 1, 1),
            .pad_left = number("pad_", 0, 0),
            .output_pad = transposed ? number("trans_output_pad_", 0, 0) : 0,
            .upsample = letter == 'd' ? 1 : flags.number("upsample", 1, 1)};
  axis.pad_right = flags.number(text("pad_{}_right", letter), axis.pad_left);
  if (axis.output_pad >= std::max(axis.stride, axis.dilation)) {
    refuse("{} is {}, but must be less than the stride ({}) or the dilation ({}).",
           flags.origin(text("trans_output_pad_{}", letter)), axis.output_pad, axis.stride, axis.dilation);
  }
  return axis;
}

// MIOpen's rules, which are not TensorFlow's: `same` rounds down and pads both sides alike.
void apply_pad_mode(std::string_view mode, Convolution& problem) {
  const bool undilated = std::ranges::all_of(problem.axes, [](const Axis& axis) { return axis.dilation == 1; });
  const bool pointwise = std::ranges::all_of(problem.axes, [](const Axis& axis) { return axis.filter == 1; });
  if (mode == "default" || problem.transposed || !(undilated || pointwise)) return;
  for (Axis& axis : problem.axes) {
    const auto rest = static_cast<int64_t>(static_cast<std::uint64_t>(axis.input) * axis.upsample % axis.stride);
    const int64_t last_step = rest != 0 ? rest : axis.stride;
    axis.pad_left = axis.pad_right = mode == "same" ? std::max<int64_t>(axis.filter - last_step, 0) / 2 : 0;
  }
}

Convolution problem_from(const Flags& flags) {
  Convolution problem{.batch = flags.number("batchsize", 100),
                      .in_channels = flags.number("in_channels", 3, 1),
                      .out_channels = flags.number("out_channels", 32, 1),
                      .groups = std::max<int64_t>(flags.number("group_count", 1), 1),  // As MIOpen has it.
                      .transposed = flags.word("mode") == "trans",
                      .type = type_from(flags),
                      .result_type = result_type_from(flags),
                      .padding_mode = enum_named<PaddingMode>(padding_names, flags.word("padding_mode", "zeros"))};
  if (problem.transposed && problem.padding_mode != PaddingMode::zeros)
    refuse("{} is {}, but a transposed problem has only zeros.", flags.origin("padding_mode"),
           flags.word("padding_mode"));
  for (const auto& [flag, channels] :
       {std::pair{"in_channels", problem.in_channels}, {"out_channels", problem.out_channels}}) {
    if (channels % problem.groups == 0) continue;
    refuse("{} is {}, but the number of groups must divide the channels. {} is {}.", flags.origin("group_count"),
           problem.groups, flags.origin(flag), channels);
  }
  if (problem.type == DataType::fp32) problem.math = enum_named<Math>(math_names, flags.word("math", "fp32"));

  const auto rank = static_cast<std::size_t>(flags.number("spatial_dim", 2));
  for (const char letter : std::string_view("dhw").substr(3 - rank)) {
    problem.axes.push_back(axis_from(flags, letter, problem.transposed));
  }
  apply_pad_mode(flags.word("pad_mode", "default"), problem);
  problem.input = layout_from(flags, "in_layout", rank);
  problem.filter = layout_from(flags, "fil_layout", rank);
  problem.output = layout_from(flags, "out_layout", rank);
  return problem;
}

std::vector<Direction> directions_from(const Flags& flags, DataType type) {
  const int64_t all = type == DataType::int8 || detail::is_fp8(type) ? 1 : 7;
  const int64_t mask = flags.number("forw", 0, 0, 7);
  if (mask > all)
    refuse("{} is {}, but {} has no gradient: it must be 0 or 1.", flags.origin("forw"), mask, name_of(type));
  std::vector<Direction> directions;
  for (const Direction direction : {Direction::forward, Direction::data_gradient, Direction::weight_gradient}) {
    if (((mask == 0 ? all : mask) >> static_cast<int>(direction) & 1) != 0) directions.push_back(direction);
  }
  return directions;
}

// Such as n8_c64_k64_28x28_3x3_stride2.
std::string describe(const Convolution& problem) {
  const auto of_each_axis = [&](int64_t Axis::* member) {
    Shape values;
    for (const Axis& axis : problem.axes) values.push_back(axis.*member);
    return values;
  };
  const auto unless = [&](int64_t usual, const char* label, int64_t Axis::* member) -> std::string {
    const Shape values = of_each_axis(member);
    if (std::ranges::count(values, values[0]) != std::ssize(values)) return label + joined(values, "x");
    return values[0] == usual ? "" : label + std::to_string(values[0]);
  };
  return text("n{}_c{}_k{}_{}_{}{}{}{}{}{}{}{}", problem.batch, problem.in_channels, problem.out_channels,
              joined(of_each_axis(&Axis::input), "x"), joined(of_each_axis(&Axis::filter), "x"),
              unless(1, "_s", &Axis::stride), unless(0, "_p", &Axis::pad_left), unless(1, "_d", &Axis::dilation),
              problem.groups == 1 ? "" : text("_g{}", problem.groups), problem.transposed ? "_trans" : "",
              unless(1, "_up", &Axis::upsample),
              problem.padding_mode == PaddingMode::zeros
                  ? ""
                  : text("_{}", padding_names.at(static_cast<std::size_t>(problem.padding_mode))));
}

std::string path_from(const Flags& flags, const char* flag) {
  if (flags.has(flag) && flags.word(flag).empty()) refuse("{} is empty, but must name a file.", flags.origin(flag));
  return std::string(flags.word(flag));
}

}  // namespace

DataType type_from(const Flags& flags) {
  const DataType type = type_named(flags.word("dtype", "fp32"));
  for (const char* flag : {"out_dtype", "scales"}) {
    if (flags.has(flag) && !detail::is_fp8(type))
      refuse("{} is only for fp8, but the type is {}.", flags.origin(flag), name_of(type));
  }
  return type;
}

std::optional<DataType> result_type_from(const Flags& flags) {
  return flags.has("out_dtype") ? std::optional(type_named(flags.word("out_dtype"))) : std::nullopt;
}

Job job_from(const Flags& flags) {
  refuse_unsupported(flags);
  const Convolution problem = problem_from(flags);
  Job job{
      .name = describe(problem),
      .problem = problem,
      .directions = directions_from(flags, problem.type),
      .fused = fused_from(flags, problem),
      .device = std::string(flags.word("device", "auto")),
      .kernel = std::string(flags.word("kernel")),
      .workspace_limit =
          flags.has("workspace-limit") ? flags.number("workspace-limit", 0) : PlanOptions{}.workspace_limit,
      .specialize = flags.has("specialize"),
      .db = std::string(flags.word("db")),
      .pattern = flags.word("init") == "exact" ? reference::Pattern::exact : reference::Pattern::random,
      .verify = flags.word("verify") != "0",
      .time = flags.has("time") ? std::optional(flags.word("time") == "1") : std::nullopt,
      .launches =
          flags.has("iter") ? std::optional(static_cast<int>(flags.number("iter", 0, 1, 1'000'000))) : std::nullopt,
      .search = flags.word("search") == "1",
      .compare = flags.has("compare"),
      .dry_run = flags.has("dry-run"),
      .files = {path_from(flags, "in_data"), path_from(flags, "weights"), path_from(flags, "dout_data"),
                path_from(flags, "in_bias"), path_from(flags, "save")},
  };
  if (flags.has("db") && job.db.empty()) refuse("--db is empty, but must name a folder.");
  if (!job.files.bias.empty() && !job.fused.fusion.bias)
    refuse("{} gives a bias, so it needs -b 1.", flags.origin("in_bias"));
  if (!job.files.result.empty() && job.directions.size() != 1) {
    refuse("--save writes one direction's result, so -F must be 1, 2 or 4, not {}.", flags.word("forw", "0"));
  }
  return job;
}

const char* name_of(Direction direction) { return direction_names.at(static_cast<std::size_t>(direction)); }
const char* name_of(DataType type) { return type_names.at(static_cast<std::size_t>(type)); }
const char* name_of(Math math) { return math_names.at(static_cast<std::size_t>(math)); }

const char* name_of(Layout layout, std::size_t rank) {
  if (layout == Layout::nchw) return rank == 3 ? "NCDHW" : "NCHW";
  if (layout == Layout::nhwc) return rank == 3 ? "NDHWC" : "NHWC";
  return "CHWN";
}

}  // namespace pleat::driver
