// A convolution that also gives its result's means and variances. Host only.
#pragma once

#include "../kernel/launch_checks.hpp"
#include "../step/moments.hpp"
#include "own_tensors.hpp"

namespace pleat {
namespace detail {

// The two outputs are matrices (image, set of channels).
template <class Problem, class Means, class Variances>
struct WithMoments {
  Problem whole;
  Means means;
  Variances variances;
};

template <class Output>
auto as_image_rows(const Output& output) {
  if constexpr (Output::View::rank == 1) {
    return output.seen_as(output.view.template broadcast<"n">(1_c).template reorder<"n", "c">());
  } else {
    return output.seen_as(output.view.template reorder<"n", "c">());
  }
}

template <class Problem, class Means, class Variances>
void require_sound(const WithMoments<Problem, Means, Variances>& measured) {
  const Problem& problem = measured.whole;
  require_sound(problem);
  const UntypedTensor means = require_writable("tensor of means", measured.means);
  const UntypedTensor variances = require_writable("tensor of variances", measured.variances);
  require_disjoint(means, variances);
  for (const UntypedTensor* written : {&means, &variances}) {
    const auto check = [&](const auto& operand) { require_apart(*written, "problem's tensors", operand); };
    for_each_tensor(tuple(problem.source, problem.filter, problem.target), check);
    for_each_extra(problem.epilogue, check);
  }
}

// (pixel, c). The batch is "n" or "i". If images are told apart, each one's pixels follow each other.
template <bool ImagesApart, class Target, int... I, class... Rules>
constexpr auto pixel_rows(const Target& target, const Slots<Sequence<I...>, Rules...>& /*rules*/) {
  if constexpr (ImagesApart) {
    return target.seen_as(
        target.view.template merge<"pixel", "n", "i", Rules::Label::name...>().template reorder<"pixel", "c">());
  } else {
    return target.seen_as(pixel_matrix<typename Rules::Label...>(target.view));
  }
}

// Tensors whose kernels take tallies where they can.
template <class Tensors, class Means, class Variances>
struct MeasuredTensors : Tensors {
  static constexpr bool constant = Tensors::constant && __is_empty(typename Means::View);
  Means means;
  Variances variances;

  [[nodiscard]] constexpr Task task(const Alignments& alignments) const {
    const Task task = Tensors::task(alignments, Extras::for_each_channel);
    return task.batch * task.inner == 0 ? task : with_tallies(task, tallies_of_result());
  }
  template <Promise P>
  [[nodiscard]] constexpr auto problem(const Task& task) const {
    return Tensors::template problem<P.with_tallies()>(task);
  }

  template <class Visit>
  void for_each_operand(const Visit& visit) const {
    Tensors::for_each_operand(visit);
    visit(means);
    visit(variances);
  }

  void add_steps(std::vector<Step>& steps, const Outlook& outlook, Room& room) const {
    Tensors::add_steps(steps, outlook, room);
    const auto result = result_rows();
    if (result.view.lengths()[0] == 0) return;
    const TallyLayout layout = outlook.tallies.exists() ? outlook.tallies : tallies_of_result();
    if (!outlook.tallies.exists()) steps.push_back({launcher_of_kernel(TallyResult(result, layout))});
    using Index = typename decltype(result)::View::Index;
    for (const Step& step : merging_steps<Index>(means, variances, layout)) steps.push_back(step);
    const int64 place = room.take(layout.bytes());
    for (Step& step : steps) step.tallies = place;
  }

 private:
  [[nodiscard]] constexpr TallyLayout tallies_of_result() const {
    const auto lengths = result_rows().view.lengths();
    return TallyLayout::of_result(lengths[0], lengths[1], means.view.lengths()[0]);
  }

  [[nodiscard]] constexpr auto result_rows() const {
    return pixel_rows<!is_constant<decltype(means.view.template length<"n">()), 1>>(this->target, this->rules);
  }
};

template <class Problem, class Means, class Variances>
auto tensors_of(const WithMoments<Problem, Means, Variances>& measured) {
  const auto own = tensors_of(measured.whole);
  return MeasuredTensors<Plain<decltype(own)>, Means, Variances>{own, measured.means, measured.variances};
}

}  // namespace detail

// For prepare(): a forward pass or a data gradient that also writes the means and the variances of its result, as that
// is stored. The two tensors have the dimension "c", whose length divides the result's channels into equal sets of
// neighbours. With "n" too, each image has its own.
template <class Problem, class Means, class Variances>
auto with_moments(const Problem& problem, const Means& means, const Variances& variances) {
  using namespace detail;
  static_assert(requires { problem.target; }, "Only a convolution's forward pass and data gradient have moments.");
  static_assert(Means::View::rank == Variances::View::rank && Means::View::rank <= 2,
                "Means and variances both have the dimension \"c\", or both \"n\" and \"c\".");
  static_assert(!is_read_only<Means> && !is_read_only<Variances>, "Means and variances must not be const.");
  const auto& result = problem.target.view;
  const auto channels = result.template length<"c">();
  const auto sets = means.view.template length<"c">();
  if (!is_always_valid<"c">(result)) refuse("A result with moments must have no padding among its channels", "c", 0, 0);
  if (sets < 1 || channels % sets != 0) refuse("The means must divide the result's channels", "c", sets, channels);
  PLEAT_REQUIRE(equal(sets, variances.view.template length<"c">()), "Each mean must have a variance", "c", sets,
                variances.view.template length<"c">());
  if constexpr (Means::View::rank == 2) {
    const auto images = times(result.template length<"n">(), result.template length<"i">());
    for (const int64 own : {int64{means.view.template length<"n">()}, int64{variances.view.template length<"n">()}}) {
      if (own != images) refuse("Means and variances must have the result's batch", "n", own, images);
    }
  }
  return WithMoments<Problem, decltype(as_image_rows(means)), decltype(as_image_rows(variances))>{
      problem, as_image_rows(means), as_image_rows(variances)};
}

}  // namespace pleat
