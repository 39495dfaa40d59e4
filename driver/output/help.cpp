#include "help.hpp"

#include <span>
#include <utility>

#include "driver/harness/text.hpp"
#include "driver/input/flag_table.hpp"

namespace pleat::driver {
namespace {

constexpr const char* usage = R"(Runs, verifies and times Pleat's kernels. A convolution's flags are MIOpenDriver's.

Usage:
  pleat conv|convfp16|convbfp16|convint8 [flags]   one problem, in fp32, fp16, bf16 or int8
  pleat convfp8 [flags]                            the same with e4m3 operands and an fp16 result
  pleat run FILE [flags]                           each problem of a CSV list or a MIOpen log; - is standard input
  pleat gemm|gemv|elementwise [flags]              one problem of these, whose flags come last here
  pleat explain PROBLEM [flags]                    the views, the chosen kernel, and why each other was passed over
  pleat tune FILE|PROBLEM [flags]                  search, verify, and store the best configuration
  pleat devices [--json]                           the GPUs and the emulated targets
  pleat --version
A PROBLEM is a command for one, such as `conv -n 8` or `gemm -m 64`.

Examples:
  pleat convfp16 -n 2 -c 64 -H 28 -W 28 -k 64 -y 3 -x 3 -p 1 -q 1 --layout NHWC
  pleat run suites/resnet50.csv --dtype fp16 -F 1 --compare cudnn
  pleat run suites/edge.csv --dtype bf16 --device cpu:sm_90a --init exact --kernel all
  pleat tune suites/resnet50.csv --dtype fp16 --layout NHWC --specialize --budget 300
  pleat gemm -m 4096 -n 4096 -k 4096 --dtype fp16 --form NT --compare cublas
  pleat elementwise --function copy --shape 8x64x56x56 -I NCHW -O NHWC
  pleat run miopen.log --dry-run --json
  pleat explain convfp16 -n 8 -c 64 -k 64 -p 1 -q 1 -F 1 --svg views.svg
  pleat conv -n 1 -c 3 -H 32 -W 32 -k 8 -F 1 -d image.npy -e filter.npy --save output.npy

Exit status: 0 success; 1 a wrong result; 2 bad input; 3 no such device, or out of memory.
)";

constexpr std::size_t help_column = 30;
constexpr std::size_t page_width = 110;

std::string spelling(const Flag& flag) {
  return flag.letter != 0 ? text("-{} --{}", flag.letter, flag.name) : text("--{}", flag.name);
}

// A flag and those that share its help.
std::string paragraph(std::span<const Flag> flags) {
  std::string lines;
  std::string line = "  " + spelling(flags.front());
  for (const Flag& flag : flags.subspan(1)) {
    line += ',';
    if (line.size() + spelling(flag).size() > page_width) lines += std::exchange(line, " ") + '\n';
    line += ' ' + spelling(flag);
  }
  line += text(" {}", flags.front().value);
  if (line.size() + 2 > help_column) lines += std::exchange(line, "") + '\n';
  return lines + text("{:<{}}{}\n", line, help_column, flags.front().help);
}

}  // namespace

std::string help_section(const char* title, std::span<const Flag> flags) {
  std::string lines = text("\n{}:\n", title);
  while (!flags.empty()) {
    std::size_t sharing = 1;
    while (sharing < flags.size() && flags[sharing].help.empty()) ++sharing;
    lines += paragraph(flags.first(sharing));
    flags = flags.subspan(sharing);
  }
  return lines;
}

std::string help() {
  return usage + help_section("The problem, with defaults in brackets", problem_flags) +
         help_section("What is fused to it", fusion_flags) + help_section("Running", running_flags) +
         help_section("Tuning", tuning_flags) + help_section("Files", file_flags) +
         help_section("MIOpenDriver's other flags", miopen_flags);
}

}  // namespace pleat::driver
