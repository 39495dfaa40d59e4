#include "request.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "driver/batch.hpp"
#include "driver/harness/text.hpp"
#include "driver/input/job.hpp"
#include "driver/input/strings.hpp"
#include "flag_table.hpp"
#include "runtime/operations/work.hpp"

namespace pleat::driver {
namespace {

using std::int64_t;

constexpr int64_t most_elements = int64_t{1} << 38;

int64_t size_from(const Flags& flags, const std::string& name, int64_t fallback, int64_t least = 0) {
  return flags.has(name) ? flags.number(name, fallback, least, most_elements) : fallback;
}

float factor_from(const Flags& flags, const char* name, float fallback) {
  if (!flags.has(name)) return fallback;
  const std::string_view word = flags.word(name);
  float value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc{} || end != word.data() + word.size() || !std::isfinite(value)) {
    refuse("{} is {}, but must be a finite number that fits in fp32.", flags.origin(name), quote(word));
  }
  return value;
}

// Of the matrix that is multiplied as rows by columns.
MatrixLayout matrix_from(const Flags& flags, const std::string& letter, char form, int64_t rows, int64_t columns) {
  return {.transposed = form == 't',
          .offset = size_from(flags, "offset_" + letter, 0),
          .leading = size_from(flags, "ld" + letter, 0, form == 't' ? rows : columns),
          .batch_stride = size_from(flags, "stride_" + letter, -1)};
}

MatrixProduct gemm_from(const Flags& flags) {
  const int64_t m = size_from(flags, "m", 128);
  const int64_t n = size_from(flags, "n", 128);
  const int64_t k = size_from(flags, "k", 128);
  const std::string_view form = flags.word("form", "nn");
  const std::string_view math = type_from(flags) == DataType::fp32 ? flags.word("math") : "";
  return {.m = m,
          .n = n,
          .k = k,
          .batch = size_from(flags, "batch", 1),
          .type = type_from(flags),
          .math = math == "tf32"     ? Math::tf32
                  : math == "tf32x3" ? Math::tf32x3
                                     : Math::fp32,
          .a = matrix_from(flags, "a", form[0], m, k),
          .b = matrix_from(flags, "b", form[1], k, n),
          .c = matrix_from(flags, "c", 'n', m, n),
          .alpha = factor_from(flags, "alpha", 1),
          .beta = factor_from(flags, "beta", 0),
          .result_type = result_type_from(flags),
          .scales = scales_from(flags)};
}

MatrixVectorProduct gemv_from(const Flags& flags) {
  const int64_t m = size_from(flags, "m", 256);
  const int64_t k = size_from(flags, "k", 256);
  return {.m = m,
          .k = k,
          .type = type_from(flags),
          .a = matrix_from(flags, "a", flags.word("form", "n")[0], m, k),
          .x = {size_from(flags, "offset_x", 0), size_from(flags, "incx", 1, 1)},
          .y = {size_from(flags, "offset_y", 0), size_from(flags, "incy", 1, 1)},
          .alpha = factor_from(flags, "alpha", 1),
          .beta = factor_from(flags, "beta", 0)};
}

Shape shape_from(const Flags& flags, const std::string& name, const Shape& fallback) {
  if (!flags.has(name)) return fallback;
  Shape shape;
  for (const std::string_view length : split(flags.word(name), 'x')) shape.push_back(whole_number(length).value_or(-1));
  if (shape.empty() || shape.size() > 5 || std::ranges::min(shape) < 0) {
    refuse("{} is {}, but must be one to five lengths, such as 8x64x56x56.", flags.origin(name),
           quote(flags.word(name)));
  }
  return shape;
}

Layout layout_from(const Flags& flags, const char* name) {
  const std::string_view word = flags.word(name);
  return word == "chwn" ? Layout::chwn : word.ends_with('c') ? Layout::nhwc : Layout::nchw;
}

Elementwise elementwise_from(const Flags& flags) {
  const Shape shape = shape_from(flags, "shape", {2, 16, 8, 8});
  const auto input = [&](const std::string& letter) {
    const Shape own = shape_from(flags, "shape_" + letter, shape);
    return TensorLayout{own, own.size() == shape.size() ? layout_from(flags, "in_layout") : Layout::nchw,
                        size_from(flags, "offset_" + letter, 0)};
  };
  const auto* name = std::ranges::find(detail::function_names, flags.word("function", "add"));
  return {.function = static_cast<Function>(name - detail::function_names),
          .type = type_from(flags),
          .a = input("a"),
          .b = input("b"),
          .result = {shape, layout_from(flags, "out_layout"), size_from(flags, "offset_result", 0)}};
}

Flags flags_from(std::span<const std::string> words) {
  using Table = std::span<const Flag>;
  if (words.front() == "elementwise") {
    if (std::ranges::any_of(words, [](const auto& word) { return word.starts_with("--compare"); })) {
      refuse("`pleat elementwise` takes no --compare: with -t 1, it is compared with the device's own copy.");
    }
    const Table tables[] = {elementwise_flags, type_flags, running_flags};
    return {words.subspan(1), tables};
  }
  const Table tables[] = {words.front() == "gemm" ? Table(gemm_flags) : Table(gemv_flags), product_flags, type_flags,
                          running_flags};
  return {words.subspan(1), tables};
}

}  // namespace

Request request_from(std::span<const std::string> words) {
  const std::string& operation = words.front();
  const Flags flags = flags_from(words);
  TaskOptions options{.specialize = flags.has("specialize"), .db = std::string(flags.word("db"))};
  if (flags.has("db") && options.db.empty()) refuse("--db is empty, but must name a folder.");
  if (flags.has("workspace-limit")) options.workspace_limit = flags.number("workspace-limit", 0);
  const auto task = [&](const auto& problem) {
    return task_of(problem, device_spelled(flags.word("device", "auto")), options);
  };
  return {operation, flags,
          operation == "gemm"   ? task(gemm_from(flags))
          : operation == "gemv" ? task(gemv_from(flags))
                                : task(elementwise_from(flags)),
          flags.word("init") == "exact" ? reference::Pattern::exact : reference::Pattern::random,
          flags.has("iter") ? std::optional(static_cast<int>(flags.number("iter", 0, 1, 1'000'000))) : std::nullopt};
}

}  // namespace pleat::driver
