// The combinations of columns that come to nothing, or nearly, and how far each can be trusted.
#pragma once

#include <span>
#include <vector>

#include "linalg/triangle.hpp"
#include "runtime/runtime.hpp"

namespace leapwise {

// Columns that the rank rule would call dependent even with this many times less noise stay
// dependent whatever columns join them. The rounding of real data is about a tenth of its noise.
inline constexpr double sure_noise_ratio = 2;

struct Relation {
  // The first is a combination of the others. Where it is unsure which of them the rank rule would
  // find dependent, they include the columns that could stand in for them.
  std::vector<int> columns;
  int clear_parts = 0;  // how many of the others matter by more than the noise
  bool is_exact = false, is_strictly_exact = false;  // see rank.hpp
  // It is exact, and every column has a clear part in it or none.
  bool is_plain = false;
  // If it is exact: how far the span may turn when a column is exchanged for another. That is the
  // rounding of the relation divided by the least part in it.
  double turn = 0;
  // The rank rule may find a dependency among these columns, or some of them, that is not exact.
  bool may_be_blurred = false;
  // It finds just this one, whatever columns are beside them.
  bool is_surely_blurred = false;
};

// Whether such a turn of the span may show in the RSS, beside a residual of this length.
bool is_visible_turn(double turn, double length);

// One relation for each of the columns that stronger ones span, or nearly.
std::vector<Relation> relations_among(const Triangle& triangle, std::span<const int> columns,
                                      Runtime& runtime);

// The same for all the columns.
std::vector<Relation> relations_among(const Triangle& triangle, Runtime& runtime);

// A quick check that there are no relations.
bool is_clearly_independent(const Triangle& triangle);

}  // namespace leapwise
