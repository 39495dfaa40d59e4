// Every flag, for the parser and for --help.
#pragma once

#include <string_view>

namespace pleat::driver {

struct Flag {
  char letter;  // 0 if there is none.
  std::string_view name;
  // N is a whole number, a|b a choice in any letter case, and another word any text. A switch has none.
  std::string_view value;
  // A flag with none shares the line of the one before it.
  std::string_view help{};
};

inline constexpr std::string_view layouts = "NCHW|NHWC|CHWN|NCDHW|NDHWC";

inline constexpr Flag out_dtype_flag{0, "out_dtype", "fp16|bf16|fp8|e4m3|e5m2|e4m3fnuz|e5m2fnuz",
                                     "with fp8: the result's type (fp16)"};
inline constexpr Flag scales_flag{0, "scales", "none|tensor|channel",
                                  "with fp8: scale each tensor, or the filter by channel (none)"};

inline constexpr Flag problem_flags[] = {
    {'n', "batchsize", "N", "images (100)"},
    {'c', "in_channels", "N", "input channels, over all groups (3)"},
    {'k', "out_channels", "N", "output channels, over all groups (32)"},
    {'g', "group_count", "N", "groups; 0 means 1 (1)"},
    {'_', "spatial_dim", "1|2|3", "rank: 1 reads only the width flags, 2 also the height flags (2)"},
    {'!', "in_d", "N", "input lengths (32)"},
    {'H', "in_h", "N"},
    {'W', "in_w", "N"},
    {'@', "fil_d", "N", "filter lengths (3)"},
    {'y', "fil_h", "N"},
    {'x', "fil_w", "N"},
    {'#', "conv_stride_d", "N", "strides (1)"},
    {'u', "conv_stride_h", "N"},
    {'v', "conv_stride_w", "N"},
    {'$', "pad_d", "N", "padding (0)"},
    {'p', "pad_h", "N"},
    {'q', "pad_w", "N"},
    {0, "pad_d_right", "N", "trailing padding, where it differs from the leading"},
    {0, "pad_h_right", "N"},
    {0, "pad_w_right", "N"},
    {'z', "pad_mode", "default|same|valid", "derive the padding as MIOpen does"},
    {0, "padding_mode", "zeros|reflect|replicate|circular", "what the padding holds, as in PyTorch (zeros)"},
    {0, "upsample", "N", "repeat each input pixel along height and width, before padding (1)"},
    {'^', "dilation_d", "N", "dilations (1)"},
    {'l', "dilation_h", "N"},
    {'j', "dilation_w", "N"},
    {'m', "mode", "conv|trans", "with trans, -c -H -W describe the small input"},
    {'%', "trans_output_pad_d", "N", "output padding, with trans (0)"},
    {'Y', "trans_output_pad_h", "N"},
    {'X', "trans_output_pad_w", "N"},
    {'F', "forw", "N", "a mask: 1 forward, 2 data gradient, 4 weight gradient (0: all that the type has)"},
    {'b', "bias", "0|1", "add a bias in the forward pass, and check its gradient with the weights'"},
    {'I', "in_layout", layouts, "one tensor's layout (NCHW)"},
    {'f', "fil_layout", layouts},
    {'O', "out_layout", layouts},
    {0, "layout", layouts, "the layout of all three"},
    {0, "dtype", "fp32|fp16|bf16|int8|fp8|e4m3|e5m2|e4m3fnuz|e5m2fnuz",
     "the type of a list's problems; fp8 is e4m3 (fp32)"},
    out_dtype_flag,
    scales_flag,
    {0, "math", "fp32|tf32|tf32x3", "how fp32 is multiplied (fp32)"},
    {'M', "math_type", "-1|0|1", "0 is --math tf32, 1 is --math fp32, and -1 leaves --math as it is"},
};

// In the order of their enums.
inline constexpr std::string_view activations = "none|relu|gelu|silu|relu6|leaky_relu|hardswish|sigmoid|mish|tanh_gelu";
inline constexpr std::string_view pers = "none|batch|image";

inline constexpr Flag fusion_flags[] = {
    {0, "joined_channels", "N", "so many of the input's last channels come from a second tensor (0)"},
    {0, "in_norm", pers, "scale and shift the input's channels, for the batch or for each image (none)"},
    {0, "in_activation", activations, "apply this to the input, after that (none)"},
    {0, "residual", "0|1", "add a tensor to the forward pass's result (0)"},
    {0, "activation", activations, "apply this to that result (none)"},
    {0, "moments", pers, "also find that result's means and variances, for the batch or for each image (none)"},
    {0, "moment_sets", "N", "sets of neighbouring channels that share their moments (one for each channel)"},
};

inline constexpr Flag running_flags[] = {
    {0, "device", "DEVICE", "auto (a GPU, else cpu), or one that `pleat devices` lists (auto)"},
    {'V', "verify", "0|1", "compare the result with a float64 reference (1)"},
    {0, "init", "random|exact", "exact fills with small integers, and verifies with no tolerance (random)"},
    {'t', "time", "0|1", "time the kernel (0, but a table of a GPU's results has times)"},
    {'i', "iter", "N", "launches in each timed graph, at least (10, or fewer if they are long)"},
    {0, "compare", "cudnn", "time this library too, in the same way"},
    {0, "kernel", "NAME", "force one kernel; `all` runs each that applies, `untuned` heeds no record"},
    {'s', "search", "0|1", "on a GPU, time each kernel that applies and use the fastest (0)"},
    {0, "workspace-limit", "N", "the most bytes of scratch memory that a kernel may use"},
    {0, "specialize", "", "compile a kernel for this very shape; with tune, search among such kernels"},
    {0, "db", "DIR", "the folder of your tuning records and compiled code (PLEAT_DB, else the XDG cache folder)"},
    {0, "dry-run", "", "validate and choose a kernel, but allocate and run nothing"},
    {0, "json", "", "write only JSON Lines to standard output"},
    {'h', "help", "", "show this"},
};

// The tuner takes these out before the problem's command reads the rest.
inline constexpr Flag tuning_flags[] = {
    {0, "budget", "SECONDS", "stop after so long; the same command resumes (600)"},
    {0, "candidates", "N", "the most to try for each problem (all, or 8 with --specialize)"},
    {0, "jobs", "N", "threads that compile (one for each core)"},
    {0, "restart", "", "time again what the store has seen"},
    {0, "ship", "DIR", "tune nothing, but copy the store's records to DIR, such as runtime/tuning/data"},
};

inline constexpr Flag file_flags[] = {
    {'d', "in_data", "FILE", "the input, as a .npy array whose shape is in memory order"},
    {'e', "weights", "FILE", "the filter"},
    {'D', "dout_data", "FILE", "the output's gradient"},
    {'a', "in_bias", "FILE", "the bias"},
    {0, "save", "FILE", "write the result of the one direction asked for, as .npy"},
    {0, "csv", "FILE", "write the table of results as CSV too"},
    {0, "svg", "FILE", "with explain: draw the views"},
};

inline constexpr Flag miopen_flags[] = {
    {'w', "wall", "VALUE", "accepted, with no effect"},
    {'S', "solution", "VALUE"},
    {'P', "printconv", "VALUE"},
    {'C', "verification_cache", "VALUE"},
    {'G', "gpualloc", "VALUE"},
    {'o', "dump_output", "VALUE"},
    {'~', "gpubuffer_check", "VALUE"},
    {'N', "init_output_nan", "VALUE"},
    {'&', "tuning_policy", "VALUE"},
    {'J', "use_hip_graph", "VALUE"},
    {'r', "pad_val", "VALUE", "accepted only with MIOpen's default value"},
    {'Z', "tensor_vect", "VALUE"},
    {'L', "vector_length", "VALUE"},
    {'U', "in_cast_type", "VALUE"},
    {'R', "wei_cast_type", "VALUE"},
    {'T', "out_cast_type", "VALUE"},
};

}  // namespace pleat::driver
