#include "fusion_flags.hpp"

#include "driver/harness/text.hpp"
#include "flag_table.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

template <class Enum>
Enum choice_of(const Flags& flags, const char* flag, std::string_view choices) {
  return enum_named<Enum>(split(choices, '|'), flags.word(flag, "none"));
}

}  // namespace

Scales scales_from(const Flags& flags) {
  const std::string_view word = flags.word("scales", "none");
  if (word == "none") return {};
  return {Scale::tensor, word == "channel" ? Scale::channel : Scale::tensor, Scale::tensor};
}

Fused fused_from(const Flags& flags, const Convolution& problem) {
  Fused fused{
      .fusion = {.beta = flags.word("residual") == "1" ? 1.F : 0.F,
                 .bias = flags.word("bias") == "1",
                 .activation = choice_of<Activation>(flags, "activation", activations),
                 .scales = scales_from(flags)},
      .prologue = {.joined_channels = flags.number("joined_channels", 0, 0, problem.in_channels - 1),
                   .joined = problem.input,
                   .scale_and_shift = choice_of<Per>(flags, "in_norm", pers),
                   .activation = choice_of<Activation>(flags, "in_activation", activations)},
      .moments = {choice_of<Per>(flags, "moments", pers), flags.number("moment_sets", problem.out_channels, 1)}};
  if (flags.has("moment_sets") && fused.moments.per == Per::none)
    refuse("{} needs --moments batch or --moments image.", flags.origin("moment_sets"));
  if (problem.out_channels % fused.moments.sets != 0) {
    refuse("{} is {}, but must divide the {} output channels.", flags.origin("moment_sets"), fused.moments.sets,
           problem.out_channels);
  }
  if (fused.prologue.joined_channels > 0 && flags.has("in_data"))
    refuse("{} gives one input, but {} needs two.", flags.origin("in_data"), flags.origin("joined_channels"));
  return fused;
}

}  // namespace pleat::driver
