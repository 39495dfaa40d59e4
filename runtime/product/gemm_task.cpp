#include "tasks.hpp"

#include <array>
#include <utility>

#include "../refusal.hpp"
#include "fp8_rules.hpp"

namespace pleat::detail {
namespace {

// Of op(X). A dimension with no second index has stride 0.
struct Strides {
  int64 batch;
  int64 row;
  int64 column;
};

Strides strides_of(const MatrixLayout& layout, const char* name, int64 batch, int64 rows, int64 columns) {
  const int64 lines = layout.transposed ? columns : rows;
  const int64 line = layout.transposed ? rows : columns;
  const int64 leading = layout.leading == 0 ? line : layout.leading;
  if (layout.offset < 0) reject("The offset of ", name, " is ", layout.offset, ", but must not be negative.");
  if (leading < line) {
    reject("The leading dimension of ", name, " is ", leading, ", but must be at least the ", line,
           " elements of a stored row.");
  }
  if (layout.batch_stride < -1)
    reject("The batch stride of ", name, " is ", layout.batch_stride, ", but must be at least -1.");

  const auto real = [](int64 number) { return static_cast<double>(number); };
  const double between = layout.batch_stride < 0 ? real(lines) * real(leading) : real(layout.batch_stride);
  if (real(layout.offset) + real(batch) * between + real(lines) * real(leading) + real(line) >= 0x1p60)
    reject("The matrices of ", name, " overflow 64-bit offsets: they must span fewer than 2^60 elements.");

  const int64 apart = layout.batch_stride < 0 ? lines * leading : layout.batch_stride;
  const int64 down = lines > 1 ? leading : 0;
  const int64 along = line > 1 ? 1 : 0;
  return {batch > 1 ? apart : 0, layout.transposed ? along : down, layout.transposed ? down : along};
}

Task task_from(const MatrixProduct& product, int64 m, int64 n, Strides a, Strides b, Strides c) {
  const bool empty = m == 0 || n == 0 || product.batch == 0;
  const bool reads = !empty && product.k > 0 && product.alpha != 0;
  if (!reads) a = b = {};
  if (empty) c = {};
  return {.form = Form::product,
          .type = product.type,
          .math = facts_of(product.type, product.math).math,
          .result_type = product.result_type.value_or(DataType::fp16),
          .bytes = facts_of(product.type).bytes,
          .result_bytes = result_bytes_of(product.type, product.result_type),
          .batch = empty ? 0 : m,
          .groups = empty ? 1 : product.batch,
          .channels = reads ? product.k : 0,
          .filters = empty ? 1 : n,
          .source = {.n = a.row, .c = a.column, .g = a.batch},
          .target = {.n = c.row, .c = c.column, .g = c.batch},
          .filter = {.g = b.batch, .k = b.column, .c = b.row}};
}

Placement matrices_of(const MatrixProduct& product, const MatrixLayout& layout, const char* name, int64 rows,
                      int64 columns) {
  const Strides strides = strides_of(layout, name, product.batch, rows, columns);
  OffsetSet offsets = offset_run(layout.offset, product.batch, strides.batch);
  offsets.add(rows, strides.row);
  offsets.add(columns, strides.column);
  return {.name = name, .element_bytes = facts_of(product.type).bytes, .offsets = offsets};
}

Placement result_of(const MatrixProduct& product) {
  Placement c = matrices_of(product, product.c, "matrix C", product.m, product.n);
  c.alignment = c.element_bytes = result_bytes_of(product.type, product.result_type);
  return c;
}

Strides transposed(Strides strides) { return {strides.batch, strides.column, strides.row}; }

}  // namespace

ProductTask task_of(const MatrixProduct& product) {
  const auto& [m, n, k, batch] = std::array{product.m, product.n, product.k, product.batch};
  for (const auto& [length, name] : {std::pair{m, "m"}, {n, "n"}, {k, "k"}, {batch, "batch"}}) {
    if (length < 0) reject("The product's ", name, " is ", length, ", but must not be negative.");
  }
  if (batch >> 31 != 0) reject("The product's batch is ", batch, ", but must be less than 2^31.");
  if (product.type == DataType::int8) reject("The product's type is int8, but must be fp32, fp16, bf16 or fp8.");
  check_scales(product.type, product.scales);
  const Strides a = strides_of(product.a, "A", batch, m, k);
  const Strides b = strides_of(product.b, "B", batch, k, n);
  const Strides c = strides_of(product.c, "C", batch, m, n);
  check_writable(result_of(product));

  // With A along k and B along n, the kernels are another form's. A huge A may be staged, and then lies along k too.
  // A product in fp8 stays as it is, since its scales are for its columns.
  const Task plain = task_from(product, m, n, a, b, c);
  const bool a_along_k = a.column == 1 || (!plain.narrow() && a.column > b.row);
  if (!a_along_k || b.column != 1 || is_fp8(product.type)) return {plain, false};
  return {task_from(product, n, m, transposed(b), transposed(a), transposed(c)), true};
}

OperandRules rules_of(const MatrixProduct& product, std::size_t workspace_bytes) {
  const int64 k = product.alpha == 0 ? 0 : product.k;
  const auto scales = placements_of(product.scales, product.n);
  return {result_of(product),
          {matrices_of(product, product.a, "matrix A", product.m, k),
           matrices_of(product, product.b, "matrix B", k, product.n), scales[0], scales[1], scales[2]},
          workspace_bytes};
}

}  // namespace pleat::detail
