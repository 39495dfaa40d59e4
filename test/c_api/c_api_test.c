/* The C API from a C99 program, which GoogleTest could not be. */
#include <pleat/runtime/c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define REFUSED(call, words) CHECK((call) == PLEAT_INVALID_ARGUMENT && strstr(pleat_last_error(), words) != NULL)

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  printf("Line %d: %s is false. The last error is: %s\n", line, condition, pleat_last_error());
  exit(1);
}

static const pleat_axis axis = {.input = 4, .filter = 2, .stride = 1, .dilation = 1};
static const float input[] = {1, 2, 4, 8};
static const float filter[] = {-1, 3};

static pleat_convolution small_problem(void) {
  pleat_convolution problem = PLEAT_CONVOLUTION_INIT;
  problem.rank = 1;
  problem.axes = &axis;
  return problem;
}

static void run_once(pleat_plan* plan, pleat_operands operands) {
  operands.workspace_bytes = pleat_plan_workspace_bytes(plan);
  operands.workspace = malloc(operands.workspace_bytes);
  CHECK(pleat_plan_run(plan, &operands, NULL) == PLEAT_OK);
  free(operands.workspace);
  pleat_plan_destroy(plan);
}

static void test_defaults(void) {
  const pleat_convolution problem = small_problem();
  pleat_plan* plan = NULL;
  CHECK(pleat_plan_create(&problem, "cpu", NULL, &plan) == PLEAT_OK);
  CHECK(strlen(pleat_plan_kernel(plan)) > 0);

  float y[3];
  pleat_operands operands = PLEAT_OPERANDS_INIT;
  operands.input = input;
  operands.filter = filter;
  REFUSED(pleat_plan_run(plan, &operands, NULL), "result is a null pointer");
  operands.input = operands.result = y;
  REFUSED(pleat_plan_run(plan, &operands, NULL), "must not overlap the input");
  operands.input = input;
  run_once(plan, operands);
  CHECK(y[0] == 5 && y[1] == 10 && y[2] == 20);
}

static void test_fusion_with_strides_and_a_prepared_filter(void) {
  const int64_t every_second[] = {6, 6, 2};
  pleat_convolution problem = small_problem();
  problem.output_strides = every_second;
  pleat_plan_options options = PLEAT_PLAN_OPTIONS_INIT;
  options.alpha = 2;
  options.beta = 3;
  options.bias = options.prepared_filter = 1;
  options.activation = PLEAT_ACTIVATION_RELU;
  pleat_plan* plan = NULL;
  CHECK(pleat_plan_create(&problem, "cpu", &options, &plan) == PLEAT_OK);
  void* prepared = malloc(pleat_plan_prepared_filter_bytes(plan));
  CHECK(pleat_plan_prepare_filter(plan, filter, prepared, NULL) == PLEAT_OK);
  REFUSED(pleat_plan_prepare_filter(plan, prepared, prepared, NULL), "must not overlap the filter");

  const float bias = -15;
  float y[] = {1, -7, 2, -7, 3};
  pleat_operands operands = PLEAT_OPERANDS_INIT;
  operands.input = input;
  operands.filter = prepared;
  operands.bias = &bias;
  operands.residual = operands.result = y;
  run_once(plan, operands);
  free(prepared);
  CHECK(y[0] == 0 && y[1] == -7 && y[2] == 11 && y[3] == -7 && y[4] == 34);
}

static void test_a_gradient_in_fp32(void) {
  const uint16_t many[] = {0x5c00, 0x5c00, 0x5c00, 0x5c00}; /* 256 in fp16. */
  pleat_convolution problem = small_problem();
  problem.type = PLEAT_TYPE_FP16;
  pleat_plan_options options = PLEAT_PLAN_OPTIONS_INIT;
  options.direction = PLEAT_WEIGHT_GRADIENT;
  options.fp32_gradient = 1;
  pleat_plan* plan = NULL;
  CHECK(pleat_plan_create(&problem, "cpu", &options, &plan) == PLEAT_OK);

  float gradient[2];
  pleat_operands operands = PLEAT_OPERANDS_INIT;
  operands.input = operands.output_gradient = many;
  operands.result = gradient;
  run_once(plan, operands);
  CHECK(gradient[0] == 3 * 65536 && gradient[1] == 3 * 65536);
}

static void test_a_norms_gradient(void) {
  const uint16_t ones[] = {0x3c00, 0x3c00, 0x3c00};
  const uint16_t x[] = {0x3c00, 0x4000, 0x4200, 0x4400}; /* 1 to 4 in fp16. */
  const float scale = -1;
  const float shift = 2.5F;
  pleat_convolution problem = small_problem();
  problem.type = PLEAT_TYPE_FP16;
  pleat_plan_options options = PLEAT_PLAN_OPTIONS_INIT;
  options.direction = PLEAT_DATA_GRADIENT;
  options.norm_gradient = PLEAT_PER_BATCH;
  options.norm_activation = PLEAT_ACTIVATION_LEAKY_RELU;
  options.norm_slope = 0.5F;
  pleat_plan* plan = NULL;
  CHECK(pleat_plan_create(&problem, "cpu", &options, &plan) == PLEAT_OK);

  uint16_t gradient[4];
  float means[2];
  pleat_operands operands = PLEAT_OPERANDS_INIT;
  operands.filter = operands.output_gradient = ones;
  operands.result = gradient;
  operands.norm_input = x;
  operands.norm_scale = &scale;
  operands.norm_shift = &shift;
  operands.means = means;
  run_once(plan, operands);
  CHECK(gradient[0] == 0x3c00 && gradient[1] == 0x4000 && gradient[2] == 0x3c00 && gradient[3] == 0x3800);
  CHECK(means[0] == (1 + 2 + 1 + 0.5F) / 4 && means[1] == (1 + 4 + 3 + 2) / 4.F);
}

static void test_a_prologue_and_moments(void) {
  const float joined[] = {9, 1, 9, 2, 9, 3, 9, 4};
  const int64_t every_second[] = {8, 8, 2};
  const float taps[] = {1, 0, 0, 1};
  const float scale[] = {1, -1};
  const float shift[] = {0, 3};
  pleat_convolution problem = small_problem();
  problem.in_channels = 2;
  pleat_plan_options options = PLEAT_PLAN_OPTIONS_INIT;
  options.joined_channels = 1;
  options.joined_strides = every_second;
  options.prologue_scale_and_shift = options.moments = PLEAT_PER_BATCH;
  options.prologue_activation = PLEAT_ACTIVATION_LEAKY_RELU;
  options.prologue_slope = 2;
  pleat_plan* plan = NULL;
  CHECK(pleat_plan_create(&problem, "cpu", &options, &plan) == PLEAT_OK);

  float y[3];
  float mean;
  float variance;
  pleat_operands operands = PLEAT_OPERANDS_INIT;
  operands.input = input;
  operands.joined_input = joined + 1;
  operands.prologue_scale = scale;
  operands.prologue_shift = shift;
  operands.filter = taps;
  operands.result = y;
  operands.means = &mean;
  REFUSED(pleat_plan_run(plan, &operands, NULL), "variances is a null pointer");
  operands.variances = &variance;
  run_once(plan, operands);
  CHECK(y[0] == 1 + 1 && y[1] == 2 + 0 && y[2] == 4 - 2);
  CHECK(mean == 2 && variance == 0);
}

static void test_fp8_with_scales(void) {
  const uint8_t x[] = {0x38, 0x40, 0x48, 0x50}; /* The input and the filter above, in e4m3. */
  const uint8_t w[] = {0xb8, 0x44};
  const float scales[] = {2, 8, 1.5F};
  pleat_convolution problem = small_problem();
  problem.type = problem.result_type = PLEAT_TYPE_E4M3;
  pleat_plan_options options = PLEAT_PLAN_OPTIONS_INIT;
  options.input_scale = options.result_scale = PLEAT_SCALE_TENSOR;
  options.filter_scale = PLEAT_SCALE_CHANNEL;
  pleat_plan* plan = NULL;
  CHECK(pleat_plan_create(&problem, "cpu", &options, &plan) == PLEAT_OK);

  uint8_t y[3];
  pleat_operands operands = PLEAT_OPERANDS_INIT;
  operands.input = x;
  operands.filter = w;
  operands.result = y;
  operands.input_scale = &scales[0];
  operands.filter_scale = &scales[1];
  REFUSED(pleat_plan_run(plan, &operands, NULL), "result's scale is a null pointer");
  operands.result_scale = &scales[2];
  run_once(plan, operands);
  CHECK(y[0] == 0x6f && y[1] == 0x77 && y[2] == 0x7e); /* 120, 240, and 448 in place of 480. */

  problem.type = PLEAT_TYPE_E4M3FNUZ;
  problem.result_type = 0;
  REFUSED(pleat_plan_create(&problem, "cpu", &options, &plan), "only gfx942");
}

static void test_structs_of_an_earlier_header(void) {
  pleat_convolution problem = small_problem();
  problem.size = offsetof(pleat_convolution, result_type);
  problem.result_type = problem.padding_mode = -1;
  pleat_plan* plan = NULL;
  CHECK(pleat_plan_create(&problem, "cpu", NULL, &plan) == PLEAT_OK);
  pleat_plan_destroy(plan);
}

static void test_a_failure_to_specialize_is_told(void) {
  const pleat_convolution problem = small_problem();
  pleat_plan_options options = PLEAT_PLAN_OPTIONS_INIT;
  pleat_plan* plan = NULL;
  CHECK(strcmp(pleat_plan_specialize_failure(NULL), "") == 0);
  CHECK(pleat_plan_create(&problem, "cpu", &options, &plan) == PLEAT_OK);
  CHECK(strcmp(pleat_plan_specialize_failure(plan), "") == 0);
  pleat_plan_destroy(plan);
  options.specialize = 1;
  CHECK(pleat_plan_create(&problem, "cpu", &options, &plan) == PLEAT_OK);
  CHECK(strstr(pleat_plan_specialize_failure(plan), "no run-time compiler") != NULL);
  pleat_plan_destroy(plan);
}

static void test_structs_of_a_later_header(void) {
  const pleat_convolution problem = small_problem();
  struct {
    pleat_plan_options known;
    int64_t added;
  } options = {PLEAT_PLAN_OPTIONS_INIT, 0};
  options.known.size = sizeof(options);
  pleat_plan* plan = NULL;
  CHECK(pleat_plan_create(&problem, "cpu", &options.known, &plan) == PLEAT_OK);
  pleat_plan_destroy(plan);
  options.added = 1;
  REFUSED(pleat_plan_create(&problem, "cpu", &options.known, &plan), "does not have");
  CHECK(plan == NULL);
}

static void test_refusals(void) {
  pleat_convolution problem = small_problem();
  pleat_plan* plan = NULL;
  REFUSED(pleat_plan_create(NULL, "cpu", NULL, &plan), "'problem' is a null pointer");
  REFUSED(pleat_plan_create(&problem, NULL, NULL, &plan), "'device' is a null pointer");
  REFUSED(pleat_plan_create(&problem, "cpu", NULL, NULL), "'plan' is a null pointer");
  REFUSED(pleat_plan_run(NULL, NULL, NULL), "is a null pointer");
  CHECK(pleat_plan_create(&problem, "cuda:99", NULL, &plan) == PLEAT_NO_DEVICE);
  problem.groups = 0;
  REFUSED(pleat_plan_create(&problem, "cpu", NULL, &plan), "groups is 0");
  problem.type = 9;
  REFUSED(pleat_plan_create(&problem, "cpu", NULL, &plan), "The type is 9");
  problem.rank = 4;
  REFUSED(pleat_plan_create(&problem, "cpu", NULL, &plan), "The rank is 4");
  problem.size = 0;
  REFUSED(pleat_plan_create(&problem, "cpu", NULL, &plan), "_INIT");
  CHECK(pleat_plan_workspace_bytes(NULL) == 0);
  pleat_plan_destroy(NULL);
}

int main(void) {
  test_defaults();
  test_fusion_with_strides_and_a_prepared_filter();
  test_a_gradient_in_fp32();
  test_a_norms_gradient();
  test_a_prologue_and_moments();
  test_fp8_with_scales();
  test_structs_of_an_earlier_header();
  test_a_failure_to_specialize_is_told();
  test_structs_of_a_later_header();
  test_refusals();
  printf("Pleat %s passed.\n", pleat_version());
  return 0;
}
