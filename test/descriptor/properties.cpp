#include "properties.hpp"

#include <rapidcheck.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

namespace pleat::test {
namespace {

void require(bool holds, const char* rule, const Numbers& index = {}) {
  if (!holds) RC_FAIL(std::string(rule) + " " + rc::toString(index));
}

Numbers moved(Numbers index, std::size_t position, int64 by) {
  index[position] += by;
  return index;
}

void require_same_offsets(const Subject& subject, const Model& model) {
  Numbers bordered = model.lengths();
  for (int64& length : bordered) length += 2;
  for (Numbers index : indices_within(bordered)) {
    for (int64& i : index) --i;
    require(subject.at(index) == model.at(index), "The offset or the validity differs at", index);
    if (std::ranges::min(index) < 0) continue;
    require(subject.from_shares(index) == model.at(index), "The shares do not add up at", index);
  }
}

// The walk strays outside the lengths, on both sides, and comes back.
void require_same_walk(const Subject& subject, const Model& model) {
  const auto anywhere = [&](int64 margin) {
    Numbers index;
    for (const int64 length : model.lengths()) index.push_back(draw(-margin, length - 1 + margin));
    return index;
  };
  std::vector<Numbers> stops{anywhere(3)};
  std::vector<Move> moves;
  for (int i = 0; i < 12; ++i) {
    const Numbers from = stops.back();
    const Numbers& to = stops.emplace_back(anywhere(i % 4 == 1 ? 5 : 0));
    Move& move = moves.emplace_back(Move{from, draw(0, 1) == 1});
    for (std::size_t p = 0; p < from.size(); ++p) move.delta[p] = (to[p] - from[p]) * (move.backwards ? -1 : 1);
  }
  const std::vector<Position> path = subject.walk(stops.front(), moves);
  for (std::size_t i = 0; i < path.size(); ++i) {
    const Numbers& stop = stops[i + 1];
    require(path[i].index == stop && path[i].offset == model.at(stop), "Stepping differs from recomputing at", stop);
  }
}

void require_linear(const Model& model, const std::vector<Numbers>& indices, std::size_t position) {
  Offset step;
  for (const Numbers& index : indices) {
    const Offset here = model.at(index);
    for (int64 by = 1; here && index[position] + by < model.lengths()[position]; ++by) {
      const Offset there = model.at(moved(index, position, by));
      if (!there) continue;
      if (!step) step = (*there - *here) / by;
      require(*there - *here == *step * by, "A linear dimension has unequal steps at", index);
      break;
    }
  }
}

void require_always_valid(const Model& model, const std::vector<Numbers>& indices, std::size_t position) {
  for (const Numbers& index : indices) {
    const Offset first = model.at(moved(index, position, -index[position]));
    require(model.at(index).has_value() == first.has_value(), "An always valid dimension meets padding at", index);
  }
}

void require_vectors(const Model& model, const std::vector<Numbers>& indices, std::size_t position, int width) {
  for (const Numbers& index : indices) {
    if (index[position] % width != 0) continue;
    const Offset first = model.at(index);
    require(first.value_or(0) % width == 0, "A vector is misaligned at", index);
    for (int lane = 1; lane < width; ++lane) {
      const Offset next = model.at(moved(index, position, lane));
      require(first ? next == *first + lane : !next, "A vector is broken at", index);
    }
  }
}

void require_sound(const Model& model, const std::vector<Numbers>& indices, const std::vector<Claims>& all) {
  for (std::size_t p = 0; p < all.size(); ++p) {
    if (all[p].linear) require_linear(model, indices, p);
    if (all[p].always_valid) require_always_valid(model, indices, p);
    require_vectors(model, indices, p, all[p].vector_width);
    if (model.lengths()[p] < 2) continue;
    tally().linear += int{all[p].linear};
    tally().always_valid += int{all[p].always_valid};
    tally().vectors += int{all[p].vector_width > 1};
  }
}

// The run-time part takes the deltas of some dimensions, so every such index must be valid.
void require_split_offsets(const Subject& subject, const Model& model, const std::vector<Numbers>& indices) {
  const std::vector<Numbers> corners = indices_within(Numbers(model.lengths().size(), 2));
  for (const Numbers& index : indices) {
    const auto at_corner = [&](Numbers corner) {
      for (std::size_t p = 0; p < index.size(); ++p) corner[p] = index[p] + corner[p] * subject.split_deltas[p];
      return model.at(corner);
    };
    if (!std::ranges::all_of(corners, [&](const Numbers& corner) { return at_corner(corner).has_value(); })) continue;
    require(subject.split(index) == at_corner(corners.back()), "The split offset is wrong at", index);
    ++tally().split_offsets;
  }
}

}  // namespace

bool holds_for_all(void (*property)()) {
  setenv("RC_PARAMS", "seed=1 max_success=40", /*overwrite=*/0);
  return rc::check(std::function<void()>(property));
}

int draw(int64 least, int64 most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(static_cast<int>(least), static_cast<int>(most) + 1));
}

void require_agreement(const Subject& subject, const Model& model) {
  RC_LOG(subject.text);
  const std::vector<Numbers> indices = indices_within(model.lengths());
  require(subject.lengths == model.lengths(), "The lengths should be", model.lengths());
  require(subject.element_count == std::ssize(indices), "The element count is wrong.");
  require(subject.span == model.span(), "The span should be", {model.span()});
  require_same_offsets(subject, model);
  require_same_walk(subject, model);
  require_sound(model, indices, subject.from_type);
  require_sound(model, indices, subject.from_values);
  require_split_offsets(subject, model, indices);
  tally().padding += int{!std::ranges::all_of(indices, [&](const Numbers& at) { return model.at(at).has_value(); })};
}

Tally& tally() {
  static Tally all;
  return all;
}

}  // namespace pleat::test
