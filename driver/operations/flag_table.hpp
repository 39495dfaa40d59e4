// The flags of gemm, gemv and elementwise. Each takes the running flags too.
#pragma once

#include "driver/input/flag_table.hpp"

namespace pleat::driver {

inline constexpr Flag gemm_flags[] = {
    {'m', "m", "N", "op(A) is m by k, op(B) is k by n, and C is m by n (128)"},
    {'n', "n", "N"},
    {'k', "k", "N"},
    {0, "batch", "N", "products (1)"},
    {0, "form", "NN|NT|TN|TT", "whether A and B are stored transposed; all are row-major (NN)"},
    {0, "lda", "N", "elements between stored rows (no gaps)"},
    {0, "ldb", "N"},
    {0, "ldc", "N"},
    {0, "stride_a", "N", "elements between a batch's matrices; with 0, all share one (no gaps)"},
    {0, "stride_b", "N"},
    {0, "stride_c", "N"},
    {0, "offset_a", "N", "elements from a pointer to the first (0)"},
    {0, "offset_b", "N"},
    {0, "offset_c", "N"},
    {0, "math", "fp32|tf32|tf32x3", "how fp32 is multiplied (fp32)"},
    {0, "dtype", "fp32|fp16|bf16|fp8|e4m3|e5m2|e4m3fnuz|e5m2fnuz", "a GEMM's type may be fp8, which is e4m3 (fp32)"},
    out_dtype_flag,
    scales_flag,
};

inline constexpr Flag gemv_flags[] = {
    {'m', "m", "N", "op(A) is m by k (256)"},
    {'k', "k", "N"},
    {0, "form", "N|T", "whether A is stored transposed; it is row-major (N)"},
    {0, "lda", "N", "elements between stored rows (no gaps)"},
    {0, "incx", "N", "elements between a vector's own (1)"},
    {0, "incy", "N"},
    {0, "offset_a", "N", "elements from a pointer to the first (0)"},
    {0, "offset_x", "N"},
    {0, "offset_y", "N"},
};

inline constexpr Flag product_flags[] = {
    {0, "alpha", "NUMBER", "the product's factor (1)"},
    {0, "beta", "NUMBER", "the old result's factor; with 0, it is not read (0)"},
    {0, "compare", "cublas", "time this library too, in the same way"},
};

inline constexpr Flag elementwise_flags[] = {
    {0, "function", "copy|negate|absolute|relu|gelu|silu|add|subtract|multiply|divide|minimum|maximum",
     "add and those after it take two inputs (add)"},
    {0, "shape", "SHAPE", "the result's, with up to five lengths (2x16x8x8)"},
    {0, "shape_a", "SHAPE", "an input's, which is broadcast as in NumPy (the result's)"},
    {0, "shape_b", "SHAPE"},
    {'I', "in_layout", layouts, "of the inputs that have the result's rank, and of the result (NCHW: row-major)"},
    {'O', "out_layout", layouts},
    {0, "layout", layouts, "the layout of all"},
    {0, "offset_a", "N", "elements from a pointer to the first (0)"},
    {0, "offset_b", "N"},
    {0, "offset_result", "N"},
};

inline constexpr Flag type_flags[] = {{0, "dtype", "fp32|fp16|bf16", "the type (fp32)"}};

}  // namespace pleat::driver
