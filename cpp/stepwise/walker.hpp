// A model of whole terms that moves through the allowed subsets on one UpdatedFactor.
#pragma once

#include <span>
#include <vector>

#include "model/selection.hpp"
#include "stepwise/updated_factor.hpp"

namespace leapwise {

class Walker {
 public:
  // Starts with the forced terms.
  Walker(const Problem& problem, Runtime& given_runtime);

  const Triangle triangle;
  const Terms& rules;
  Runtime& runtime;
  UpdatedFactor factor;  // to read; only the walker adds and drops

  const Subset& terms() const { return terms_; }
  bool holds(int t) const { return held_[t]; }
  int size() const { return factor.size(); }
  double rss() { return factor.rss(); }
  Fit fit();  // as Fitter gives it, so where rank is doubtful the size may differ from size()
  // What rounding may do to an RSS near the model's, where a move adds to the squared coefficients.
  double error(double rss, double more_coef_squares = 0);

  void add(std::span<const int> terms);
  void drop(std::span<const int> terms);
  void become(const Subset& terms);

  // Terms that need each other move together, and the first of them stands for the move. Otherwise
  // a term waits for all that it needs, unless those lie in the model's span already.
  bool may_enter(int t);
  bool may_leave(int t) const;
  Subset entering_with(int t) const;  // t and the absent terms that it needs
  Subset leaving_with(int t) const;   // t and the held terms that need it

  Trial try_adding(std::span<const int> terms);
  Trial try_dropping(std::span<const int> terms);
  // The place of t's only column, if dropping t leaves a gap that no other held column fills.
  // Otherwise -1.
  int lone_place(int t);
  // The last term that may leave with no loss of rank, or -1.
  int idle_term();
  void drop_idle_terms();

 private:
  bool is_mutual(int t, int other) const;
  // By place: whether a dependent column of another term leans on it.
  const std::vector<char>& shared_places();

  Subset terms_;
  std::vector<char> held_;
  std::vector<int> dependent_;  // columns of held terms that are not in the factor
  std::vector<char> shared_;
  bool shared_known_ = false;
  bool in_given_order_ = true;  // each dependent column leans on earlier ones only
};

}  // namespace leapwise
