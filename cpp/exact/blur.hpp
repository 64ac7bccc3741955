// What blurred dependencies mean for the tree. See linalg/rank.hpp for the word.
//
// The tree takes the columns of a blurred dependency for independent, which keeps its bounds true,
// and the fit of each model then applies the rank rule. A model in which a free term gets no slope
// is simply not listed. But a term that is wide, forced or needed may stay with a column that has
// no slope, and the tree's count of columns is then above the model's size.
#pragma once

#include <vector>

#include "model/selection.hpp"
#include "runtime/runtime.hpp"

namespace leapwise {

struct Blur {
  // By column: whether it has a part in a blurred dependency. Empty if none has.
  std::vector<bool> columns;
  // By column: whether it has a part in any relation that is not plain, or shares one with a column
  // that has. Models of equal span may then differ in fit. Empty if none has.
  std::vector<bool> in_doubt;
  // By column: the noise within which the tree takes a dependency for exact. Empty where the
  // columns are clearly independent.
  std::vector<double> tolerances;
  double least_tolerance = strict_residual;

  // The most by which the tree's count can exceed the size of an allowed model.
  int overcount = 0;
  // How much of that comes from exact dependencies in which a part is slight. The tree may miss
  // those in one order of the columns and not in another, so its count can also pass its rank.
  int missed = 0;
  // How much the largest size is surely below the tree's rank.
  int rank_lost = 0;
  // Some overcount comes from dependencies that overlap or are borderline. The rank rule then
  // depends on the order of the columns in ways that the tree cannot follow, so it proves nothing.
  bool is_undecidable = false;
  // The largest turn of a relation that is not plain. The tree takes all models of full rank to
  // tie, but their residuals may differ by this much.
  double turn = 0;
  // There are dependencies, so the columns in their given order may be a poor basis.
  bool needs_pivoting = false;

  bool is_in_doubt(int column) const { return !in_doubt.empty() && in_doubt[column]; }
};

// From the relations among all the columns, each of which starts with the given tolerance.
Blur blur_among_all(const Problem& problem, double tolerance, Runtime& runtime);
// From the relations within each term and those that it needs, for data too wide for the above.
Blur blur_within_terms(const Problem& problem, double tolerance, Runtime& runtime);

}  // namespace leapwise
