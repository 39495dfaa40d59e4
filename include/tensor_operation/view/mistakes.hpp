// The usual mistakes in posing a problem, found before anything else is instantiated.
//
// An overload that returns a Refused takes such a call, and whatever takes a problem takes that in silence.
#pragma once

#include "../copy/tensor.hpp"
#include "../kernel/config.hpp"

namespace pleat::detail {

template <Name Operand>
struct DescriptorWithNoPointer {
  PLEAT_SHOW(Operand.text);
  static_assert(acceptable<Operand>, "This operand is a descriptor, but must be tensor(pointer, descriptor).");
};

template <Name Operand>
struct ReadOnlyResult {
  PLEAT_SHOW(Operand.text);
  static_assert(acceptable<Operand>, "This operand is written, so its pointer must not be const.");
};

template <Name Operand, Name Missing>
struct MissingDimension {
  PLEAT_SHOW(Operand.text);
  PLEAT_SHOW(Missing.text);
  static_assert(acceptable<Missing>, "This operand has no dimension of this name.");
};

template <Name Operand, int Dimensions, int Needed>
struct WrongRank {
  PLEAT_SHOW(Operand.text);
  static_assert(Dimensions == Needed,
                "A matrix has two dimensions, and a convolution's operand two more than there are slides.");
};

template <int64 Found, int64 Needed>
struct WrongChannels {
  static_assert(
      Found == Needed,
      "The input must have the filter's channels times the groups, and the output a channel for each filter.");
};

template <Name Axis, int64 Found, int64 Needed>
struct WrongOutputLength {
  PLEAT_SHOW(Axis.text);
  static_assert(
      Found == Needed,
      "The output's length must follow from the input, the filter, the stride, the padding and the dilation.");
};

template <int Tile, int AtomTimesWarps>
struct WrongTile {
  static_assert(Tile % AtomTimesWarps == 0, "A tile must be a multiple of the atom times the warps.");
};

template <class Operand>
inline constexpr bool is_tensor = is_computed<Operand>;
template <class T, class View>
inline constexpr bool is_tensor<Tensor<T, View>> = true;
template <class T, class View>
inline constexpr bool is_tensor<SharedTensor<T, View>> = true;

// Role is a Label that names the operand. Other kinds of operand answer for themselves.
template <class Role, bool Written, int Rank, class Operand, class... Needed>
PLEAT_HOST_DEVICE constexpr auto fault_in_operand() {
  if constexpr (requires { typename Operand::Graph; }) {
    return Fault<DescriptorWithNoPointer<Role::name>>{};
  } else if constexpr (!is_tensor<Operand>) {
    return NoFault{};
  } else {
    using Own = typename Operand::View::Graph;
    constexpr int missing = first_true({(Own::template position<Needed>() < 0)..., true});
    if constexpr (same<Own, Mistaken>) {
      return Fault<AlreadyReported>{};
    } else if constexpr (missing < int{sizeof...(Needed)}) {
      return Fault<MissingDimension<Role::name, TypeAt<missing, Tuple<Needed...>>::name>>{};
    } else if constexpr (Own::rank != Rank) {
      return Fault<WrongRank<Role::name, Own::rank, Rank>>{};
    } else {
      return Choose<Written && (is_read_only<Operand> || is_computed<Operand>), Fault<ReadOnlyResult<Role::name>>,
                    NoFault>{};
    }
  }
}

template <class Role, bool Written, int Rank, class Operand, class... Needed>
using FaultInOperand = decltype(fault_in_operand<Role, Written, Rank, Operand, Needed...>());

template <class A, class B>
using FaultInFactors = FirstFault<FaultInOperand<Label<'A'>, false, 2, A>, FaultInOperand<Label<'B'>, false, 2, B>>;
template <class C>
using FaultInResult = FaultInOperand<Label<'C'>, true, 2, C>;
template <class A, class B, class C>
using FaultInGemm = FirstFault<FaultInFactors<A, B>, FaultInResult<C>>;

template <int Tile, int Unit>
using FaultInSide = Choose<Tile % Unit == 0, NoFault, Fault<WrongTile<Tile, Unit>>>;
template <class Atom, GemmConfig Config>
using FaultInTile =
    FirstFault<FaultInSide<Config.tile.m, Config.warps.m * Atom::m>,
               FaultInSide<Config.tile.n, Config.warps.n * Atom::n>, FaultInSide<Config.tile.k, Atom::k>>;

template <class AnyLabel, class Operand>
using LengthIn = decltype(some<Operand>().view.template length<AnyLabel::name>());

// Dynamic numbers are checked when the problem is made.
template <class Found, class Needed>
PLEAT_HOST_DEVICE constexpr auto fault_in_channels() {
  if constexpr (known_to_fail<decltype(equal(some<Found>(), some<Needed>()))>) {
    return Fault<WrongChannels<Found::value, Needed::value>>{};
  } else {
    return NoFault{};
  }
}

template <class Rule, class Input, class Filter, class Output>
PLEAT_HOST_DEVICE constexpr auto fault_along() {
  using Axis = typename Rule::Label;
  using Found = LengthIn<Axis, Output>;
  using Needed = decltype(some<Rule>().outputs(some<LengthIn<Axis, Input>>(), some<LengthIn<Axis, Filter>>()));
  if constexpr (known_to_fail<decltype(equal(some<Found>(), some<Needed>()))>) {
    return Fault<WrongOutputLength<Axis::name, Found::value, Needed::value>>{};
  } else {
    return NoFault{};
  }
}

enum class Writes { input, filter, output };

template <Writes Result, class Input, class Filter, class Output, class Groups, class... Rules>
PLEAT_HOST_DEVICE constexpr auto fault_in_convolution() {
  using N = Label<'n'>;
  using C = Label<'c'>;
  using K = Label<'k'>;
  constexpr int rank = 2 + sizeof...(Rules);
  using InOperands = FirstFault<FaultInOperand<Label<'i', 'n', 'p', 'u', 't'>, Result == Writes::input, rank, Input, N,
                                               C, typename Rules::Label...>,
                                FaultInOperand<Label<'f', 'i', 'l', 't', 'e', 'r'>, Result == Writes::filter, rank,
                                               Filter, K, C, typename Rules::Label...>,
                                FaultInOperand<Label<'o', 'u', 't', 'p', 'u', 't'>, Result == Writes::output, rank,
                                               Output, N, C, typename Rules::Label...>>;
  if constexpr (is_fault<InOperands> || !is_tensor<Input> || !is_tensor<Filter> || !is_tensor<Output>) {
    return InOperands{};
  } else {
    using Channels = decltype(times(some<LengthIn<C, Filter>>(), some<Groups>()));
    return FirstFault<decltype(fault_in_channels<LengthIn<C, Input>, Channels>()),
                      decltype(fault_in_channels<LengthIn<C, Output>, LengthIn<K, Filter>>()),
                      decltype(fault_along<Rules, Input, Filter, Output>())...>{};
  }
}

}  // namespace pleat::detail
