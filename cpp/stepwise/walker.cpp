#include "stepwise/walker.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>

namespace leapwise {
namespace {

bool contains(std::span<const int> sorted, int t) { return std::ranges::binary_search(sorted, t); }

}  // namespace

Walker::Walker(const Problem& problem, Runtime& given_runtime)
    : triangle(problem.triangle),
      rules(problem.terms),
      runtime(given_runtime),
      factor(triangle, runtime),
      held_(rules.count()) {
  add(rules.forced());
}

void Walker::add(std::span<const int> terms) {
  for (int t : terms) {
    held_[t] = true;
    terms_.insert(std::ranges::lower_bound(terms_, t), t);
    for (int j : rules.columns(t))
      if (!factor.add(j)) dependent_.push_back(j);
  }
  shared_known_ = false;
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
  shared_known_ = false;
}

void Walker::become(const Subset& terms) {
  Subset out, in;
  std::ranges::set_difference(terms_, terms, std::back_inserter(out));
  std::ranges::set_difference(terms, terms_, std::back_inserter(in));
  drop(out);
  add(in);
}

double Walker::error(double rss, double more_coef_squares) {
  const std::vector<double>& coef = factor.coef();
  const double squares = LEAPWISE_DISPATCH(runtime.target, inner)(coef.data(), coef.data(), size());
  return rss_error(triangle, rss, squares + more_coef_squares);
}

Fit Walker::fit() {
  // Which of some dependent columns get the coefficients must not depend on the order of entry.
  shared_places();
  if (!in_given_order_ || factor.rank_is_doubtful())
    return Fitter(triangle, rules, runtime.target).fit(terms_);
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

bool Walker::is_mutual(int t, int other) const {
  return contains(rules.needs(t), other) && contains(rules.needs(other), t);
}

bool Walker::may_enter(int t) {
  if (held_[t]) return false;
  if (rules.needs(t).empty())
    return std::ranges::none_of(rules.rivals(t), [&](int r) { return holds(r); });
  const std::vector<double>& squares = factor.residuals().squares;
  const auto adds_rank = [&](int j) { return squares[j] > rank_squares; };
  for (int other : rules.needs(t)) {
    if (held_[other]) continue;
    if (is_mutual(t, other) ? other < t : std::ranges::any_of(rules.columns(other), adds_rank))
      return false;
  }
  const Subset entering = entering_with(t);
  for (int member : entering)
    for (int rival : rules.rivals(member))
      if (held_[rival] || contains(entering, rival)) return false;
  return true;
}

bool Walker::may_leave(int t) const {
  if (!held_[t] || contains(rules.forced(), t)) return false;
  return std::ranges::all_of(rules.needed_by(t), [&](int other) {
    return !held_[other] || (other > t && is_mutual(t, other));
  });
}

Subset Walker::entering_with(int t) const {
  Subset terms{t};
  std::ranges::copy_if(rules.needs(t), std::back_inserter(terms), [&](int u) { return !holds(u); });
  std::ranges::sort(terms);
  return terms;
}

Subset Walker::leaving_with(int t) const {
  Subset terms{t};
  std::ranges::copy_if(rules.needed_by(t), std::back_inserter(terms),
                       [&](int u) { return holds(u); });
  std::ranges::sort(terms);
  return terms;
}

Trial Walker::try_adding(std::span<const int> terms) {
  if (terms.size() == 1) return factor.try_adding(rules.columns(terms[0]));
  std::vector<int> columns;
  for (int t : terms) std::ranges::copy(rules.columns(t), std::back_inserter(columns));
  return factor.try_adding(columns);
}

Trial Walker::try_dropping(std::span<const int> terms) {
  std::vector<int> columns, waiting;
  bool leaned_on = false;
  for (int t : terms)
    for (int j : rules.columns(t)) {
      if (factor.place(j) < 0) continue;
      columns.push_back(j);
      leaned_on |= shared_places()[factor.place(j)] != 0;
    }
  if (columns.empty()) return {0, rss()};
  if (leaned_on)
    std::ranges::copy_if(dependent_, std::back_inserter(waiting),
                         [&](int j) { return !contains(terms, rules.of_column(j)); });
  return factor.try_dropping(columns, waiting);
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
