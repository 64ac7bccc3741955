// Remembers which columns span which, so that R is asked about each exact dependency only once.
//
// Factors often share a column, as those that describe a garage all have a level for "none". A
// search of whole terms meets such a dependency at most of its nodes.
#pragma once

#include <algorithm>
#include <vector>

#include "exact/tree/workspace.hpp"

LEAPWISE_BEGIN_SIMD

// True only if the columns that pass is_held() span this one, which must not pass it.
template <class IsHeld>
inline bool is_known_to_span(Workspace& w, int column, IsHeld is_held) {
  if (w.spanning_sets.empty()) return false;
  std::vector<std::vector<int>>& known = w.spanning_sets[column];
  for (const std::vector<int>& set : known)
    if (std::ranges::all_of(set, is_held)) return true;
  if (std::ssize(known) >= tuning::most_spanning_sets) return false;

  std::vector<int> columns;
  for (int j = 0; j < w.triangle.p; ++j)
    if (is_held(j)) columns.push_back(j);
  const int count = static_cast<int>(columns.size());
  columns.push_back(column);
  w.factor.load(w.triangle, columns);
  w.factor.visit_strongest_first(first_positions(count), [&](int i) { w.factor.eliminate(i); });
  w.spend(work_of_fit(w, count));
  if (!w.factor.depends(count)) return false;
  std::vector<double> coef(w.factor.rank());
  const double noise = w.triangle.noise(column);
  if (w.factor.solve_sparsely(count, noise, coef.data()) > noise * noise) return false;
  std::vector<int>& set = known.emplace_back();
  for (int i = 0; i < w.factor.rank(); ++i)
    if (coef[i] != 0) set.push_back(columns[w.factor.pivots()[i]]);
  return true;
}

LEAPWISE_END_SIMD
