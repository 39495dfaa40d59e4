// A convolution as strips, for the kernels that multiply in registers.
//
// A strip is some evenly spaced targets along one axis, and a run is some evenly spaced taps. Where both take the same
// step through the source, tap q of target i meets place i + q of one strip of the source, so each load serves a whole
// run. Such steps exist for any stride and dilation: their least common multiple is one.
//
// Activations have the dimensions ("n", "c", "row", "strip"), and filters ("g", "k", "c", "row", "strip"). In a volume
// each also has a last dimension "layer", and the kernels take one layer at a time.
#pragma once

#include "../../copy/tensor.hpp"

namespace pleat::detail {

// A tap, and the position in the source that it meets, which may be padding.
struct Contact {
  int tap;
  int source;
};

// Tap t of target p meets the source at (origin + p * stride + t * dilation) / spacing - pad, if that is whole.
// A data gradient is this with its taps reversed, and its stride as the spacing.
class DirectAxis {
 public:
  PLEAT_HOST_DEVICE static constexpr DirectAxis forward(int stride, int dilation, int pad) {
    DirectAxis axis;
    axis.stride_ = stride;
    axis.source_step_ = dilation;
    axis.pad_ = pad;
    return axis;
  }

  PLEAT_HOST_DEVICE static constexpr DirectAxis backward(int taps, int stride, int dilation, int pad) {
    const int common = static_cast<int>(gcd(stride, dilation));
    const int lowest = pad - (taps - 1) * dilation;
    DirectAxis axis;
    axis.reversed_ = true;
    axis.pad_ = ceil_div(greater(-lowest, 0), stride);
    axis.origin_ = lowest + axis.pad_ * stride;
    axis.spacing_ = divisor(stride);
    axis.common_ = divisor(common);
    axis.tap_step_ = stride / common;
    axis.source_step_ = dilation / common;
    while ((int64{axis.inverse_} * axis.source_step_ + 1) % axis.tap_step_ != 0) ++axis.inverse_;
    return axis;
  }

  // With more, a remainder times an inverse could overflow.
  static constexpr int most_spacing = 1 << 15;

  // A target that no tap reaches gets one past the end of any filter.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Contact first_contact(int target) const {
    const int start = origin_ + target * stride_;
    if (spacing_.value == 1) return {0, start - pad_};
    const int tap = divide(remainder(remainder(start) * inverse_), common_);
    const int reached = start + tap * source_step_ * common_.value;
    return {remainder(reached) == 0 ? tap : 1 << 30, divide(reached, spacing_) - pad_};
  }

  // A target's later contacts are evenly spaced.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Contact after(Contact contact, int count = 1) const {
    return {contact.tap + count * tap_step_, contact.source + count * source_step_};
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int most_contacts(int taps) const { return ceil_div(taps, tap_step_); }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int stride() const { return stride_; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int spacing() const { return spacing_.value; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool reversed() const { return reversed_; }

 private:
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int remainder(int x) const {
    return x - divide(x, spacing_) * spacing_.value;
  }

  int origin_ = 0;
  int stride_ = 1;
  int pad_ = 0;
  int tap_step_ = 1;
  int source_step_ = 1;
  int inverse_ = 0;  // Of -source_step_, modulo tap_step_.
  Divisor<int> spacing_ = divisor(1);
  Divisor<int> common_ = divisor(1);  // Of the spacing and the dilation.
  bool reversed_ = false;
};

// How one axis is cut into strips and runs. Strips interleave, and so do runs.
struct StripCut {
  Divisor<int> target_step;
  Divisor<int> source_step;
  Divisor<int> tap_step;
  Divisor<int> interleaved_runs;
  int run_length;
  int phases;  // Interleaved strips.
  int strips;  // In each phase.
  int runs;

  // A spread makes the steps that many times longer than they must be, so that neighbouring threads can take
  // neighbouring targets.
  PLEAT_HOST_DEVICE static constexpr StripCut of(const DirectAxis& axis, int targets, int taps, int length,
                                                 int run_length, int spread) {
    const Contact step = axis.after({0, 0});
    const int common = static_cast<int>(gcd(axis.stride(), step.source));
    const int interleaved = axis.stride() / common * spread;
    const int target_step = step.source / common * axis.spacing() * spread;
    const int contacts = axis.most_contacts(taps);
    const int bundle = interleaved * run_length;
    return {divisor(target_step),
            divisor(step.source * interleaved),
            divisor(step.tap * interleaved),
            divisor(interleaved),
            run_length,
            lesser(target_step, targets),
            ceil_div(targets, target_step * length),
            contacts / bundle * interleaved + lesser(contacts % bundle, interleaved)};
  }

  // Which of a target's contacts a run starts with. It grows with the run.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int start_of(int run) const {
    return run + divide(run, interleaved_runs) * interleaved_runs.value * (run_length - 1);
  }
};

template <class AnyTensor>
inline constexpr bool has_layers = AnyTensor::View::Graph::template position<Label<'l', 'a', 'y', 'e', 'r'>>() >= 0;

template <class AnyTensor>
PLEAT_HOST_DEVICE constexpr auto layers_in([[maybe_unused]] const AnyTensor& tensor) {
  if constexpr (has_layers<AnyTensor>) {
    return int{tensor.view.template length<"layer">()};
  } else {
    return 1_c;
  }
}

template <class AnyTensor>
PLEAT_DEVICE decltype(auto) layer_of(const AnyTensor& tensor, [[maybe_unused]] int layer) {
  if constexpr (has_layers<AnyTensor>) {
    return tensor.seen_as(tensor.view.template freeze<"layer">(layer));
  } else {
    return (tensor);
  }
}

// What the direct kernels take. In a weight gradient the target is read, and the filter is written.
template <class Source, class Filter, class Target>
struct DirectProblem {
  using Layers = Choose<has_layers<Source>, int, Constant<1>>;

  Source source;
  Filter filter;
  Target target;
  DirectAxis row;
  DirectAxis strip;
  DirectAxis layer;

  // Calls visit(the source's layer, whether that is no padding).
  template <class Visit>
  PLEAT_DEVICE void in_layer(int index, const Visit& visit) const {
    const bool inside = !has_layers<Source> || within<int>(index, layers_in(source));
    visit(layer_of(source, inside ? index : 0), inside);
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr StripCut cut(int length, int run_length, int spread) const {
    return StripCut::of(strip, target.view.lengths()[3], filter.view.lengths()[4], length, run_length, spread);
  }
};

template <class Source, class Filter, class Target>
PLEAT_HOST_DEVICE constexpr DirectProblem<Source, Filter, Target> direct_problem(
    const Source& source, const Filter& filter, const Target& target, DirectAxis row, DirectAxis strip,
    DirectAxis layer = DirectAxis::forward(1, 1, 0)) {
  return {source, filter, target, row, strip, layer};
}

}  // namespace pleat::detail
