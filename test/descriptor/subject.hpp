// A descriptor with its type erased, so that the properties are compiled once for all chains.
#pragma once

#include <pleat/tensor_description/descriptor.hpp>
#include <pleat/tensor_description/print.hpp>
#include <pleat/tensor_description/share.hpp>

#include "model.hpp"

namespace pleat::test {

// What one form of the analysis says of a dimension.
struct Claims {
  bool linear;
  bool always_valid;
  int vector_width;
};

struct Move {
  Numbers delta;
  bool backwards;
};

struct Position {
  Numbers index;
  Offset offset;
};

struct Subject {
  Subject() = default;
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  virtual ~Subject() = default;

  [[nodiscard]] virtual Offset at(const Numbers& index) const = 0;
  // As tile copies find it, for an index that is not negative.
  [[nodiscard]] virtual Offset from_shares(const Numbers& index) const = 0;
  // Where a coordinate is after each move.
  [[nodiscard]] virtual std::vector<Position> walk(const Numbers& start, const std::vector<Move>& moves) const = 0;
  // The sum of split_offset's two parts, for split_deltas.
  [[nodiscard]] virtual int64 split(const Numbers& index) const = 0;

  std::string text;
  Numbers lengths, split_deltas;
  int64 element_count = 0, span = 0;
  std::vector<Claims> from_type, from_values;
};

template <class View, int P>
inline constexpr auto name_at = View::Graph::template DimAt<View::Graph::visible()[P]>::Label::name;

template <class View, class Positions = detail::Iota<View::rank>>
class SubjectOf;

template <class View, int... P>
class SubjectOf<View, detail::Sequence<P...>> final : public Subject {
 public:
  explicit SubjectOf(const View& view) : view_(view) {
    text = to_string(view);
    lengths = {view.lengths()[P]...};
    split_deltas = {delta(P)...};
    element_count = view.element_count();
    span = view.span();
    from_type = {{is_linear_v<name_at<View, P>, View>, is_always_valid_v<name_at<View, P>, View>,
                  vector_width_v<name_at<View, P>, View>}...};
    from_values = {{is_linear<name_at<View, P>>(view), is_always_valid<name_at<View, P>>(view),
                    vector_width<name_at<View, P>>(view)}...};
  }

  [[nodiscard]] Offset at(const Numbers& index) const override {
    return view_.valid(narrow(index)) ? Offset(view_.offset(narrow(index))) : Offset();
  }

  [[nodiscard]] Offset from_shares(const Numbers& index) const override {
    if constexpr (View::Graph::separable()) {
      using Shares = detail::Shares<View>;
      typename Shares::Share total{0, {}, true};
      ((total += Shares::template of<P>(view_, narrow(index)[P])), ...);
      const auto [offset, valid] = Shares::locate(view_, total);
      return valid ? Offset(offset) : Offset();
    } else {
      return at(index);
    }
  }

  [[nodiscard]] std::vector<Position> walk(const Numbers& start, const std::vector<Move>& moves) const override {
    const Coordinate elsewhere(view_, {});
    Coordinate here(view_, narrow(start));
    std::vector<Position> path;
    for (const Move& move : moves) {
      const auto step = elsewhere.step(narrow(move.delta));
      move.backwards ? here -= step : here += step;
      path.push_back({{here.index()[P]...}, here.valid() ? Offset(here.offset()) : Offset()});
    }
    return path;
  }

  [[nodiscard]] int64 split(const Numbers& index) const override {
    const auto parts = split_offset(view_, narrow(index), Constant<delta(P)>{}...);
    return parts.run_time + decltype(parts)::compile_time.value;
  }

 private:
  static constexpr int delta(int position) { return Array<int, 4>{1, 0, -1, 2}[(View::Graph::size + position) % 4]; }
  static typename View::Indices narrow(const Numbers& index) {
    return {static_cast<typename View::Index>(index[P])...};
  }

  View view_;
};

}  // namespace pleat::test
