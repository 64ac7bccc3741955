#include "exact/judge.hpp"

#include <algorithm>
#include <utility>

#include "exact/contenders.hpp"
#include "model/relations.hpp"

namespace leapwise {

Judge::Judge(const Problem& problem, Leaderboard& board, Target target)
    : problem_(problem),
      board_(board),
      target_(target),
      fitter_(problem.triangle, problem.terms, target) {}

void Judge::take(Fit fit) {
  if (fit.close_call)
    offer(std::move(fit.terms));
  else if (board_.admits(fit.size(), fit.rss, fit.error))
    board_.add(contender_of(std::move(fit)));
}

bool Judge::offer(Subset subset) {
  if (!problem_.terms.allows(subset)) return false;
  Fit fit = fitter_.fit(std::move(subset));
  // Another computation of the same columns could give either verdict, so both are noted.
  if (fit.close_call)
    for (double factor : {1 / close_call_ratio, close_call_ratio}) {
      Fitter other = with_noise_times(factor);
      if (Fit doubt = other.fit(fit.terms); is_wanted(doubt, other))
        board_.add_doubt(contender_of(std::move(doubt)));
    }
  if (!is_wanted(fit, fitter_)) return false;
  board_.add(contender_of(std::move(fit)));
  return true;
}

bool Judge::is_wanted(const Fit& fit, Fitter& fitter) const {
  return board_.admits(fit.size(), fit.rss, fit.error) && !fitter.has_idle_term(fit);
}

bool Judge::is_dead_end(Subset subset, int rank) {
  int width = 0;
  for (int t : subset) width += problem_.terms.width(t);
  return width > rank &&
         fitter_.has_idle_term(fitter_.fit(problem_.terms.closure(std::move(subset))), true);
}

bool Judge::adds_nothing(int term, Subset subset) {
  const int before = fitter_.fit(subset).size();
  subset.insert(std::ranges::lower_bound(subset, term), term);
  return with_noise_times(1 / sure_noise_ratio).fit(std::move(subset)).size() <= before;
}

Fitter Judge::with_noise_times(double factor) const {
  return {problem_.triangle.with_noise_times(factor), problem_.terms, target_};
}

}  // namespace leapwise
