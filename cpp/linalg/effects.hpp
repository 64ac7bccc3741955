// The one pass over the rows that absorbing fixed effects needs. It subtracts each row's effects,
// and sums what is left by level. The caller solves for the effects between passes: see
// python/leapwise/_effects/within.py.
#pragma once

#include <cstdint>
#include <span>

#include "linalg/rows.hpp"

namespace leapwise {

// The levels of all the factors are numbered together, from 0 to `count` - 1.
struct RowLevels {
  std::span<const std::int32_t> codes;  // factors by rows
  std::int64_t count = 0;
};

// A table by level holds a row for each level, with an entry for each column of [X y].
struct EffectsPass {
  const double* effects = nullptr;  // by level; null for none
  const double* centres = nullptr;  // by column
  // X and y less the effects, column after column. They may be the rows themselves, or both null.
  double *x_left = nullptr, *y_left = nullptr;
  double* sums = nullptr;     // by level: the weighted sums of what is left, less the centres
  double* squares = nullptr;  // by column: the weighted sum of their squares
};

// Reads the first `rows.count` rows. One of zero weight loses its effects, but is in no sum. The
// result does not depend on the number of threads.
void subtract_effects(const Rows& rows, const RowLevels& levels, const EffectsPass& pass,
                      Runtime& runtime);

}  // namespace leapwise
