#include "stepwise/walker.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <ranges>

namespace leapwise {
namespace {

// A trial of fewer columns is too quick for it to be worth pricing a fresh fit.
constexpr int least_columns_priced = 24;

}  // namespace

Subset exchanged(const Subset& terms, std::span<const int> out, std::span<const int> in) {
  Subset result;
  result.reserve(terms.size() + in.size());
  std::ranges::set_difference(terms, out, std::back_inserter(result));
  for (int t : in) result.insert(std::ranges::lower_bound(result, t), t);
  return result;
}

Walker::Walker(const Problem& problem, Runtime& given_runtime)
    : triangle(problem.triangle),
      rules(problem.terms),
      freedom(problem.freedom),
      runtime(given_runtime),
      factor(triangle, runtime),
      fitter_(triangle, rules, runtime.target),
      held_(rules.count()) {
  add(rules.forced());
}

void Walker::add(std::span<const int> terms, double limit) {
  for (int t : terms) {
    if (std::isfinite(limit) && (size() >= limit || runtime.stopped())) break;
    held_[t] = true;
    terms_.insert(std::ranges::lower_bound(terms_, t), t);
    for (int j : rules.columns(t))
      if (!factor.add(j)) dependent_.push_back(j);
  }
  follow_rank_rule();
}

void Walker::drop(std::span<const int> terms) {
  const int before = size();
  for (int t : terms | std::views::reverse) {
    held_[t] = false;
    terms_.erase(std::ranges::lower_bound(terms_, t));
    for (int j : rules.columns(t) | std::views::reverse)
      if (factor.place(j) >= 0) factor.drop(j);
  }
  std::erase_if(dependent_, [&](int j) { return !held_[rules.of_column(j)]; });
  if (size() < before) {
    std::ranges::sort(dependent_);
    for (int j : dependent_) factor.add(j);
    std::erase_if(dependent_, [&](int j) { return factor.place(j) >= 0; });
  }
  follow_rank_rule();
}

bool Walker::is_in_doubt() {
  return !factor.is_clear() ||
         (!dependent_.empty() && (factor.met_blur() || factor.has_short_pivot()));
}

// A short pivot leaves in doubt which of some exactly dependent columns are kept, but not their
// span.
bool Walker::is_span_sure() {
  return factor.is_clear() && (dependent_.empty() || !factor.met_blur());
}

const Fit& Walker::fresh_fit() {
  if (!fresh_ || fresh_->terms != terms_) fresh_ = fitter_.fit(terms_);
  return *fresh_;
}

// Gives the factor the columns that the rank rule keeps.
void Walker::follow_rank_rule() {
  shared_known_ = false;
  if (!dependent_.empty() && !is_in_doubt()) shared_places();  // which may meet a blur
  if (!is_in_doubt()) return;
  shared_known_ = false;
  met_doubt_ = true;
  const std::vector<int>& kept = fresh_fit().columns;
  for (int j : std::vector(factor.basis()))
    if (!std::ranges::binary_search(kept, j)) factor.drop(j), dependent_.push_back(j);
  std::erase_if(dependent_, [&](int j) {
    return std::ranges::binary_search(kept, j) && factor.add_regardless(j);
  });
}

void Walker::become(const Subset& terms) {
  Subset out, in;
  std::ranges::set_difference(terms_, terms, std::back_inserter(out));
  std::ranges::set_difference(terms, terms_, std::back_inserter(in));
  drop(out);
  add(in);
}

double Walker::rss() {
  const double raw = factor.raw_rss();
  return may_be_exact(triangle, raw) ? zero_if_exact(triangle, raw, factor.coef_squares()) : raw;
}

double Walker::error(double rss, double more_coef_squares) {
  return rss_error(triangle, rss, factor.coef_squares() + more_coef_squares);
}

Fit Walker::fit() {
  // Which of some dependent columns get the coefficients must not depend on the order of entry.
  shared_places();
  if (!in_given_order_ || is_in_doubt()) return fresh_fit();
  Fit result{terms_, {}, {}, rss(), error(rss())};
  if (rules.has_groups() || !dependent_.empty()) {
    result.columns = factor.basis();
    std::ranges::sort(result.columns);
  } else {
    result.columns = terms_;
  }
  const std::vector<double>& coef = factor.coef();
  result.coef.resize(size());
  for (int i = 0; i < size(); ++i) result.coef[i] = coef[factor.place(result.columns[i])];
  return result;
}

bool Walker::may_enter(int t, int leaving) {
  if (!rules.may_enter(t, terms_, leaving)) return false;
  const auto adds_rank = [&](int j) { return factor.residuals().squares[j] > rank_squares; };
  return std::ranges::none_of(rules.needs(t), [&](int other) {
    return !held_[other] && !rules.need_each_other(t, other) &&
           std::ranges::any_of(rules.columns(other), adds_rank);
  });
}

TrialFit Walker::refit(std::span<const int> out, std::span<const int> in) {
  const Fit changed = fitter_.fit(exchanged(terms_, out, in));
  return {changed.size() - size(), changed.rss};
}

// A trial costs the square of its columns, whereas a fresh fit is quick both for a model of few
// columns and for one that lacks few.
bool Walker::is_quicker_to_refit(std::span<const int> out, std::span<const int> in, int columns) {
  if (columns < least_columns_priced) return false;
  const double length = out.empty() ? triangle.rows : size();
  return fitter_.work(exchanged(terms_, out, in)) < length * columns * columns;
}

TrialFit Walker::try_adding(std::span<const int> terms) {
  std::vector<int> columns;
  for (int t : terms) std::ranges::copy(rules.columns(t), std::back_inserter(columns));
  if (is_quicker_to_refit({}, terms, static_cast<int>(columns.size()))) return refit({}, terms);
  const std::optional<TrialFit> trial = is_span_sure() ? factor.try_adding(columns) : std::nullopt;
  return trial ? TrialFit{trial->df, zero_if_exact(triangle, trial->rss)} : refit({}, terms);
}

bool Walker::surely_adds_more(int t, int room) {
  if (!is_span_sure()) return false;
  std::vector<int> columns;
  const std::vector<double>& squares = factor.residuals().squares;
  for (int j : rules.columns(t))
    if (squares[j] > clear_squares && std::ssize(columns) <= room) columns.push_back(j);
  if (std::ssize(columns) <= room) return false;
  const std::optional<TrialFit> trial = factor.try_adding(columns);
  return trial && trial->df > room;
}

TrialFit Walker::try_dropping(std::span<const int> terms) {
  std::vector<int> columns, waiting;
  bool spans_others = false;
  for (int t : terms)
    for (int j : rules.columns(t)) {
      if (factor.place(j) < 0) continue;
      columns.push_back(j);
      spans_others |= shared_places()[factor.place(j)] != 0;
    }
  if (columns.empty()) return {0, rss()};
  if (spans_others)
    std::ranges::copy_if(dependent_, std::back_inserter(waiting), [&](int j) {
      return !std::ranges::binary_search(terms, rules.of_column(j));
    });
  if ((dependent_.empty() || !is_in_doubt()) &&
      !is_quicker_to_refit(terms, {}, static_cast<int>(columns.size())))
    if (const std::optional<TrialFit> trial = factor.try_dropping(columns, waiting))
      return {trial->df, zero_if_exact(triangle, trial->rss)};
  const TrialFit change = refit(terms, {});
  return {std::max(-change.df, 0), change.rss};
}

const std::vector<char>& Walker::shared_places() {
  if (shared_known_) return shared_;
  shared_known_ = in_given_order_ = true;
  shared_.assign(size(), false);
  for (int j : dependent_)
    for (int place : factor.places_spanning(j)) {
      const int other = factor.basis()[place];
      if (rules.of_column(other) != rules.of_column(j)) shared_[place] = true;
      if (other > j) in_given_order_ = false;
    }
  return shared_;
}

int Walker::lone_place(int t) {
  if (rules.width(t) > 1) return -1;
  for (int other : rules.needed_by(t))
    if (held_[other]) return -1;
  const int place = factor.place(rules.columns(t)[0]);
  return place < 0 || (!dependent_.empty() && shared_places()[place]) ? -1 : place;
}

int Walker::idle_term() {
  if (dependent_.empty()) return -1;
  const auto is_irreplaceable = [&](int j) {
    return factor.place(j) >= 0 && !shared_places()[factor.place(j)];
  };
  for (int t : terms_ | std::views::reverse)
    if (may_leave(t) && std::ranges::none_of(rules.columns(t), is_irreplaceable) &&
        try_dropping(leaving_with(t)).df == 0)
      return t;
  return -1;
}

void Walker::drop_idle_terms() {
  for (int t; (t = idle_term()) >= 0;) drop(leaving_with(t));
}

}  // namespace leapwise
