// The current model of a stepwise search, which "walks" from one subset of terms to the next.
//
// UpdatedFactor knows only columns. The walker adds terms of several columns, the rules among them,
// and the columns that are held but depend on others, which get no place in the factor. Wherever
// the factor cannot be sure of a rank, a fresh fit decides it.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "model/selection.hpp"
#include "stepwise/updated_factor.hpp"

namespace leapwise {

// The subset less `out` and with `in`; all are in ascending order.
Subset exchanged(const Subset& terms, std::span<const int> out, std::span<const int> in);

class Walker {
 public:
  // Starts with the forced terms.
  Walker(const Problem& problem, Runtime& given_runtime);

  const Triangle triangle;
  const Terms& rules;
  const double freedom;  // as in the Problem
  Runtime& runtime;
  UpdatedFactor factor;  // to read; only the walker adds and drops

  const Subset& terms() const { return terms_; }
  bool holds(int t) const { return held_[t]; }
  int size() const { return factor.size(); }
  double rss();  // exactly 0 for an exact fit
  Fit fit();
  // Whether some rank so far was neither exact nor clear. Equal spans then need not fit equally.
  bool met_doubt() const { return met_doubt_ || factor.met_blur(); }
  // What rounding may do to an RSS near the model's, where a move adds to the squared coefficients.
  double error(double rss, double more_coef_squares = 0);

  // Gives up on the terms that are left once the size reaches `limit`, or the runtime stops.
  void add(std::span<const int> terms, double limit = std::numeric_limits<double>::infinity());
  void drop(std::span<const int> terms);
  void become(const Subset& terms);

  // The allowed moves: see Terms. To enter, a term also waits for those that it needs, unless they
  // need it in turn or lie in the model's span already.
  bool may_enter(int t, int leaving = 0);
  bool may_leave(int t) const {
    return rules.are_all_free() ? holds(t) : rules.may_leave(t, terms_);
  }
  Subset entering_with(int t) const { return rules.entering_with(t, terms_); }
  Subset leaving_with(int t) const { return rules.leaving_with(t, terms_); }

  // What a move would give, with the model left as it is. `df` is the rank gained or lost.
  TrialFit try_adding(std::span<const int> terms);
  TrialFit try_dropping(std::span<const int> terms);
  // Whether a few of t's columns already show that it would add more than `room` to the size.
  bool surely_adds_more(int t, int room);
  // A move's figures by a fresh fit, with the change in size as `df`.
  TrialFit refit(std::span<const int> out, std::span<const int> in);
  // Whether every column of the model has a slope, by a clear verdict.
  bool is_independent() { return dependent_.empty() && factor.is_clear(); }
  // The place of t's only column, if dropping t leaves a gap that no other held column fills.
  // Otherwise -1.
  int lone_place(int t);
  // A term is idle if it may leave with no loss of rank. This is the last such term, or -1.
  int idle_term();
  void drop_idle_terms();

 private:
  // Whether the rank rule, which takes the columns in their given order, might keep other columns.
  bool is_in_doubt();
  bool is_span_sure();
  void follow_rank_rule();
  bool is_quicker_to_refit(std::span<const int> out, std::span<const int> in, int columns);
  const Fit& fresh_fit();  // of the model, kept for as long as that stays
  // By place: whether a dependent column of another term needs it to be spanned.
  const std::vector<char>& shared_places();

  Fitter fitter_;
  std::optional<Fit> fresh_;
  bool met_doubt_ = false;
  Subset terms_;
  std::vector<char> held_;
  std::vector<int> dependent_;  // columns of held terms that are not in the factor
  std::vector<char> shared_;
  bool shared_known_ = false;
  bool in_given_order_ = true;  // each dependent column is spanned by earlier ones alone
};

}  // namespace leapwise
