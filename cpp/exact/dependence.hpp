// What the exact search learns once about columns that depend on each other.
//
// Dependent columns give one span many names, and the search would visit each. So it visits only
// the name that wins the tie, and offer_equivalents() adds the others at the end.
#pragma once

#include <vector>

#include "exact/judge.hpp"
#include "model/selection.hpp"
#include "runtime/runtime.hpp"

namespace leapwise {

class Dependence {
 public:
  Dependence(const Problem& problem, Runtime& runtime);

  // At least the rank of all the columns, and equal to it where that can matter.
  int rank = 0;
  // Terms that the search leaves out: constant, or the twin of an earlier one.
  Subset redundant;
  // Sets of free terms of which any one depends on the rest. A model with the last and all but one
  // of the others ties with the model that swaps the two.
  std::vector<Subset> circuits;
  // For each term, the least that it adds to the rank of any model.
  std::vector<int> sure_width;

  // Offers the models that span the same as those on the board but come after them, unless
  // their size is still open. False if a stop cut that short.
  bool offer_equivalents(Leaderboard& board, Judge& judge, const std::vector<double>& open_bounds,
                         Runtime& runtime) const;

 private:
  // One column, and no rule about it.
  bool is_free(int term) const;
  void find_twins();

  void find_rank(Runtime& runtime);
  void find_circuits(Runtime& runtime);
  std::vector<Subset> later_equivalents(const Fit& fit, Target target, int most) const;

  const Triangle triangle_;
  const Terms& terms_;
  const int max_size_;

  std::vector<int> swappable_;  // the columns of free terms that may depend on others
};

}  // namespace leapwise
