// What must hold between any descriptor and its model. RapidCheck stays behind this header, to spare the compiler.
#pragma once

#include "subject.hpp"

namespace pleat::test {

// Runs the property on RapidCheck's cases, and reports the smallest that fails. The seed is fixed unless the
// environment sets RC_PARAMS.
bool holds_for_all(void (*property)());

// Within a property: a number from `least` to `most`.
int draw(int64 least, int64 most);

// Within a property: offsets, validity, stepping and every claim of the analysis.
void require_agreement(const Subject& subject, const Model& model);

// How often the analysis has said "yes". Its soundness means little if it never does.
struct Tally {
  int linear = 0, always_valid = 0, vectors = 0, split_offsets = 0, padding = 0;
};
Tally& tally();

}  // namespace pleat::test
