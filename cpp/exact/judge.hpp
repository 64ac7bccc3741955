// Turns subsets that look promising into entries of the leaderboard, by fitting them on R.
#pragma once

#include <algorithm>

#include "model/relations.hpp"
#include "model/selection.hpp"
#include "search/leaderboard.hpp"

namespace leapwise {

// One for each thread.
class Judge {
 public:
  Judge(const Problem& problem, Leaderboard& board, Target target)
      : terms_(problem.terms),
        board_(board),
        fitter_(problem.triangle, terms_, target),
        lenient_(problem.triangle.with_noise_times(1 / close_call_ratio), terms_, target),
        strict_(problem.triangle.with_noise_times(close_call_ratio), terms_, target),
        generous_(problem.triangle.with_noise_times(1 / sure_noise_ratio), terms_, target) {}

  // Returns whether the model was good enough to be passed on.
  bool offer(Subset subset) {
    if (!terms_.allows(subset)) return false;
    Fit fit = fitter_.fit(std::move(subset));
    if (fit.close_call)
      for (Fitter* other : {&lenient_, &strict_})
        if (const Fit doubt = other->fit(fit.terms);
            board_.admits(doubt) && !other->has_idle_term(doubt))
          board_.add_doubt(doubt);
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

  // Whether a term that no rule names is idle in every model that holds it and these terms.
  bool adds_nothing(int term, Subset subset) {
    const int before = fitter_.fit(subset).size();
    subset.insert(std::ranges::lower_bound(subset, term), term);
    return generous_.fit(std::move(subset)).size() <= before;
  }

 private:
  const Terms& terms_;
  Leaderboard& board_;
  Fitter fitter_;
  Fitter lenient_, strict_, generous_;  // with the noise moved down, up, and far down
};

}  // namespace leapwise
