/* The compiled library's convolutions, for C and for other languages' bindings. Link pleat::c_api, or load libpleat.so.
 *
 * Names mean what they do in plan.hpp and convolution.hpp. Start each struct from its _INIT macro, which sets `size`
 * and the defaults. Structs grow only at their end, so a program keeps working with a newer library. An older library
 * refuses a struct whose unknown fields are not zero. */
#ifndef PLEAT_RUNTIME_C_API_H
#define PLEAT_RUNTIME_C_API_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */

typedef enum pleat_status {
  PLEAT_OK = 0,
  PLEAT_INVALID_ARGUMENT = 1, /* Nothing was written. */
  PLEAT_NO_DEVICE = 2,
  PLEAT_OUT_OF_MEMORY = 3,
  PLEAT_DEVICE_FAULT = 4,
  PLEAT_INTERNAL_ERROR = 5
} pleat_status;

enum {
  PLEAT_TYPE_FP32,
  PLEAT_TYPE_FP16,
  PLEAT_TYPE_BF16,
  PLEAT_TYPE_INT8,
  PLEAT_TYPE_E4M3,
  PLEAT_TYPE_E5M2,
  PLEAT_TYPE_E4M3FNUZ,
  PLEAT_TYPE_E5M2FNUZ
};
enum { PLEAT_SCALE_NONE, PLEAT_SCALE_TENSOR, PLEAT_SCALE_CHANNEL };
enum { PLEAT_MATH_FP32, PLEAT_MATH_TF32, PLEAT_MATH_TF32X3 };
enum { PLEAT_FORWARD, PLEAT_DATA_GRADIENT, PLEAT_WEIGHT_GRADIENT, PLEAT_BIAS_GRADIENT };
enum {
  PLEAT_ACTIVATION_NONE,
  PLEAT_ACTIVATION_RELU,
  PLEAT_ACTIVATION_GELU,
  PLEAT_ACTIVATION_SILU,
  PLEAT_ACTIVATION_RELU6,
  PLEAT_ACTIVATION_LEAKY_RELU,
  PLEAT_ACTIVATION_HARDSWISH,
  PLEAT_ACTIVATION_SIGMOID,
  PLEAT_ACTIVATION_MISH,
  PLEAT_ACTIVATION_TANH_GELU,
  PLEAT_ACTIVATION_CLAMP
};
enum { PLEAT_PER_NONE, PLEAT_PER_BATCH, PLEAT_PER_IMAGE };
enum { PLEAT_PADDING_ZEROS, PLEAT_PADDING_REFLECT, PLEAT_PADDING_REPLICATE, PLEAT_PADDING_CIRCULAR };

/* The one struct that never grows. */
typedef struct pleat_axis {
  int64_t input, filter, stride, dilation, pad_left, pad_right, output_pad;
} pleat_axis;

typedef struct pleat_convolution {
  size_t size;
  int64_t batch, in_channels, out_channels, groups;
  int32_t type; /* PLEAT_TYPE_ */
  int32_t math; /* PLEAT_MATH_ */
  int32_t transposed;
  int32_t rank;           /* 1 to 3. */
  const pleat_axis* axes; /* `rank` of them, outermost first. */
  /* Each has rank + 2 strides in elements, in the order N, C, spatial. Null means packed in that order. */
  const int64_t* input_strides;
  const int64_t* filter_strides;
  const int64_t* output_strides;
  int32_t result_type;     /* PLEAT_TYPE_, for fp8. With 0, it is the usual one for `type`. */
  int32_t padding_mode;    /* PLEAT_PADDING_ */
  const int64_t* upsample; /* A factor for each axis. Null means 1. */
} pleat_convolution;
#define PLEAT_CONVOLUTION_INIT {sizeof(pleat_convolution), 1, 1, 1, 1, 0, 0, 0, 0, NULL, NULL, NULL, NULL, 0, 0, NULL}

typedef struct pleat_plan_options {
  size_t size;
  int32_t direction; /* PLEAT_FORWARD or a gradient. */
  /* The forward pass writes activation(alpha * convolution + beta * residual + bias). */
  int32_t activation; /* PLEAT_ACTIVATION_ */
  float alpha, beta;
  int32_t bias;
  int32_t prepared_filter;
  int32_t specialize;
  int32_t reserved; /* Zero. */
  size_t workspace_limit;
  const char* kernel; /* Null lets Pleat choose. */
  const char* db;     /* Null means the usual folder. */
  /* The forward pass writes activation(scale * alpha * convolution + shift + beta * residual + bias). */
  int32_t scale_and_shift;
  int32_t reserved_too;                            /* Zero. */
  int32_t input_scale, filter_scale, result_scale; /* PLEAT_SCALE_, for fp8. */
  float slope;                                     /* Of PLEAT_ACTIVATION_LEAKY_RELU. These three start as 0. */
  float lowest, highest;                           /* Of PLEAT_ACTIVATION_CLAMP. */
  int64_t joined_channels;
  const int64_t* joined_strides;    /* As input_strides. */
  int32_t prologue_scale_and_shift; /* PLEAT_PER_ */
  int32_t prologue_activation;      /* PLEAT_ACTIVATION_ */
  float prologue_slope;
  int32_t moments; /* PLEAT_PER_ */
  int64_t moment_sets;
  int32_t fp32_gradient;
  int32_t reserved_last;   /* Zero. */
  int32_t norm_gradient;   /* PLEAT_PER_ */
  int32_t norm_activation; /* PLEAT_ACTIVATION_ */
  float norm_slope;
  int32_t reserved_after_norm; /* Zero. */
} pleat_plan_options;
/* clang-format off */
#define PLEAT_PLAN_OPTIONS_INIT \
  {sizeof(pleat_plan_options), \
   0, 0, 1, 0, 0, 0, 0, 0, SIZE_MAX, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}
/* clang-format on */

typedef struct pleat_operands {
  size_t size;
  const void* input;
  const void* filter;
  const void* output_gradient;
  const void* bias;
  const void* residual;
  void* result;
  void* workspace;
  size_t workspace_bytes;
  const float* scale;
  const float* shift;
  const float* input_scale;
  const float* filter_scale;
  const float* result_scale;
  const void* joined_input;
  const float* prologue_scale;
  const float* prologue_shift;
  float* means;
  float* variances;
  const void* norm_input;
  const float* norm_scale;
  const float* norm_shift;
} pleat_operands;
/* clang-format off */
#define PLEAT_OPERANDS_INIT \
  {sizeof(pleat_operands), \
   NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, \
   NULL, NULL, NULL}
/* clang-format on */

typedef struct pleat_plan pleat_plan;

/* NOLINTEND(modernize-use-using) */

/* Such as "0.1.0". */
const char* pleat_version(void);

/* Why this thread's last failed call failed. The text lasts until its next failure. */
const char* pleat_last_error(void);

/* `device` is "cuda:0", "cpu" or the like. Null options mean the defaults. The plan keeps no pointer to the arguments.
 * After a failure, *plan is null. */
pleat_status pleat_plan_create(const pleat_convolution* problem, const char* device, const pleat_plan_options* options,
                               pleat_plan** plan);
void pleat_plan_destroy(pleat_plan* plan);

/* These give "" or 0 for a null plan. The name lasts as long as the plan. */
const char* pleat_plan_kernel(const pleat_plan* plan);
size_t pleat_plan_workspace_bytes(const pleat_plan* plan);
size_t pleat_plan_prepared_filter_bytes(const pleat_plan* plan);

/* Why the plan runs a built-in kernel although `specialize` was asked for. In any other case it gives "". The text
 * lasts as long as the plan. */
const char* pleat_plan_specialize_failure(const pleat_plan* plan);

/* Each queues work on a cudaStream_t or hipStream_t, and neither allocates nor synchronises. Threads may share a plan.
 */
pleat_status pleat_plan_prepare_filter(const pleat_plan* plan, const void* filter, void* prepared, void* stream);
pleat_status pleat_plan_run(const pleat_plan* plan, const pleat_operands* operands, void* stream);

#ifdef __cplusplus
}
#endif

#endif
