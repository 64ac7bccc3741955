#include "stepwise/single_changes.hpp"

#include "linalg/rows.hpp"
#include "stepwise/walker.hpp"

namespace leapwise {
namespace {

// Updates are quick, but which of some dependent columns stay, and whether a fit is exact, is for a
// fresh fit to say.
TrialFit change_of(Walker& walker, int t, bool adding) {
  const std::span<const int> term(&t, 1), none;
  if (adding || walker.is_independent()) {
    TrialFit trial = adding ? walker.try_adding(term) : walker.try_dropping(term);
    // On very wide data, every column depends on a saturated model and fresh fits would take hours.
    constexpr int very_wide = 4;  // columns for each row
    const Triangle& triangle = walker.triangle;
    const bool is_saturated = walker.rss() == 0 && walker.size() + 1 >= triangle.rows &&
                              triangle.p > very_wide * triangle.rows;
    const bool all_count = trial.df == walker.rules.width(t) || is_saturated;
    if (!adding) trial.df = -trial.df;
    if (all_count && (trial.rss == 0 || !may_be_exact(walker.triangle, trial.rss))) return trial;
  }
  return adding ? walker.refit(none, term) : walker.refit(term, none);
}

}  // namespace

std::vector<int> moving_alone(const Terms& rules, const Subset& model, bool adding) {
  std::vector<int> terms;
  for (int t = 0; t < rules.count(); ++t)
    if (adding ? rules.may_enter(t, model) && rules.entering_with(t, model).size() == 1
               : rules.may_leave(t, model) && rules.leaving_with(t, model).size() == 1)
      terms.push_back(t);
  return terms;
}

std::vector<SingleChange> single_changes(const Problem& problem, const Subset& model, bool adding,
                                         const std::optional<std::vector<int>>& wanted,
                                         Runtime& runtime) {
  Walker walker(problem, runtime);
  walker.become(model);
  std::vector<SingleChange> changes;
  for (int t : wanted ? *wanted : moving_alone(problem.terms, model, adding)) {
    throw_if_stopped(runtime);
    const TrialFit change = change_of(walker, t, adding);
    changes.push_back({t, walker.size() + change.df, change.rss});
  }
  return changes;
}

}  // namespace leapwise
