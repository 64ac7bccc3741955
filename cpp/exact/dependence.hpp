// What the exact search learns once about columns that depend on each other.
//
// Exact dependencies give one span many names, and the search would visit each. So it visits only
// the name that wins the tie, and offer_equivalents() adds the others at the end.
//
// Blurred dependencies (see linalg/rank.hpp) are another matter. The tree takes their columns for
// independent, which keeps its bounds true, and the fit of each model then applies the rank rule.
// So the tree's count of a model's columns can be above the model's size.
#pragma once

#include <vector>

#include "exact/judge.hpp"
#include "model/relations.hpp"
#include "model/selection.hpp"
#include "runtime/runtime.hpp"

namespace leapwise {

class Dependence {
 public:
  Dependence(const Problem& problem, Runtime& runtime);

  // The triangle as the tree judges it: only exact dependencies lower the rank.
  Triangle exact() const { return triangle_.with_tolerances(tolerances_.data()); }
  // At least the rank of all the columns as the tree counts it, and equal where that can matter.
  int rank = 0;
  // No model has a greater size.
  int largest_size = 0;
  // The most by which the tree's count can exceed the size of an allowed model.
  int overcount = 0;
  // Such models arise from blurred dependencies that overlap or are borderline. The rank rule then
  // depends on the order of columns in ways that the tree cannot follow, so it proves nothing.
  bool is_undecidable = false;
  // Some dependency is not plain, so the columns in their given order may be a poor basis.
  bool needs_pivoting = false;
  // By column: whether it has a part in a blurred dependency. Empty if none has.
  std::vector<bool> blurred;
  // Terms that the search leaves out: constant, or the twin of an earlier one.
  Subset redundant;
  // Sets of free terms of which any one depends on the rest. A model with the last and all but one
  // of the others ties with the model that swaps the two.
  std::vector<Subset> circuits;
  // For each term, the least that it adds to the rank of any model.
  std::vector<int> sure_width;

  // One column, and no rule about it.
  bool is_free(int term) const;

  // Offers the models that span the same as those on the board but come after them, unless
  // their size is still open. False if a stop cut that short.
  bool offer_equivalents(Leaderboard& board, Judge& judge, const std::vector<double>& open_bounds,
                         Runtime& runtime) const;

 private:
  // It is free, and nothing is in doubt about the dependencies that it has a part in.
  bool is_swappable(int term) const;
  void find_doubts(Runtime& runtime);
  bool counts_as_blurred(const Relation& relation) const;
  int overcount_of(const std::vector<Relation>& relations) const;
  void find_twins();
  void find_rank(Runtime& runtime);
  void find_circuits(Runtime& runtime);
  std::vector<Subset> later_equivalents(const Fit& fit, Target target, int most) const;

  const Triangle triangle_;
  const Terms& terms_;
  const int max_size_;
  int lone_blurs_ = 0;
  std::vector<double> tolerances_;  // by column: the noise within which a dependency is exact
  std::vector<bool> in_doubt_;      // by column
  std::vector<int> swappable_;      // the columns of swappable terms
};

}  // namespace leapwise
