// Turns subsets that look promising into entries of the leaderboard, by fitting them on R.
#pragma once

#include "exact/leaderboard.hpp"
#include "model/selection.hpp"

namespace leapwise {

// One for each thread.
class Judge {
 public:
  Judge(const Problem& problem, Leaderboard& board, Target target)
      : terms_(problem.terms), board_(board), fitter_(problem.triangle, problem.terms, target) {}

  // Returns whether the model was good enough to be passed on.
  bool offer(Subset subset) {
    if (!terms_.allows(subset)) return false;
    Fit fit = fitter_.fit(std::move(subset));
    if (!board_.admits(fit) || fitter_.has_idle_term(fit)) return false;
    board_.add(std::move(fit));
    return true;
  }

  // For a subset that matters only if it has this size, and whose RSS is known not to be less.
  bool offer(Subset subset, int size, double least_rss) {
    return board_.may_want(subset, size, least_rss) && offer(std::move(subset));
  }

  // Whether every model that holds these terms, whose rank is given, has an idle one.
  bool is_dead_end(Subset subset, int rank) {
    int width = 0;
    for (int t : subset) width += terms_.width(t);
    return width > rank &&
           fitter_.has_idle_term(fitter_.fit(terms_.closure(std::move(subset))), true);
  }

 private:
  const Terms& terms_;
  Leaderboard& board_;
  Fitter fitter_;
};

}  // namespace leapwise
