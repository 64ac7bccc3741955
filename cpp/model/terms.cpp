#include "model/terms.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>
#include <stdexcept>

namespace leapwise {
namespace {

void sort_unique(Subset& subset) {
  std::sort(subset.begin(), subset.end());
  subset.erase(std::unique(subset.begin(), subset.end()), subset.end());
}

bool contains(std::span<const int> sorted, int t) { return std::ranges::binary_search(sorted, t); }

}  // namespace

bool comes_first(const Subset& a, const Subset& b) {
  const auto [in_a, in_b] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
  return in_a != a.end() && (in_b == b.end() || *in_a < *in_b);
}

Terms::Terms(std::span<const int> term_of_column, const Subset& forced,
             const std::vector<std::pair<int, int>>& needs, const std::vector<Subset>& exclusive,
             int max_terms)
    : term_of_column_(term_of_column.begin(), term_of_column.end()),
      start_{0},
      columns_(term_of_column.size()) {
  for (int t : term_of_column) {
    if (t < 0 || t > count()) throw std::invalid_argument("terms must be numbered in column order");
    if (t == count()) start_.push_back(0);
    ++start_[t + 1];
  }
  std::partial_sum(start_.begin(), start_.end(), start_.begin());
  std::vector<int> next(start_);
  for (int j = 0; j < std::ssize(term_of_column); ++j) columns_[next[term_of_column[j]]++] = j;
  if (max_terms < 0) throw std::invalid_argument("the most terms cannot be negative");
  max_terms_ = std::min(max_terms, count());

  const auto checked = [&](int t) {
    if (t < 0 || t >= count()) throw std::invalid_argument("a rule names a term that is not there");
    return t;
  };
  if (!needs.empty() || !exclusive.empty()) {
    needs_ = needed_by_ = rivals_ = std::vector<Subset>(count());
    std::vector<Subset> direct(count());
    for (auto [a, b] : needs) direct[checked(a)].push_back(checked(b));
    std::vector<int> seen_from(count(), -1);
    for (int t = 0; t < count(); ++t) {
      seen_from[t] = t;
      for (Subset todo = direct[t]; !todo.empty();) {
        const int other = todo.back();
        todo.pop_back();
        if (std::exchange(seen_from[other], t) == t) continue;
        needs_[t].push_back(other);
        needed_by_[other].push_back(t);
        todo.insert(todo.end(), direct[other].begin(), direct[other].end());
      }
      sort_unique(needs_[t]);
    }
    for (const Subset& list : exclusive)
      for (int a : list)
        for (int b : list)
          if (a != b) rivals_[checked(a)].push_back(checked(b));
    for (Subset& list : rivals_) sort_unique(list);
  }
  for (int t : forced) checked(t);
  forced_ = closure(forced);
  if (!forced_.empty()) penalty_terms_ = term_of_column_;
  for (int t : forced_)
    for (int j : columns(t)) penalty_terms_[j] = -1;
}

Terms Terms::singles(int p) {
  std::vector<int> term_of_column(p);
  std::iota(term_of_column.begin(), term_of_column.end(), 0);
  return Terms(term_of_column);
}

bool Terms::is_free(int t) const {
  return width(t) == 1 && needs(t).empty() && needed_by(t).empty() && rivals(t).empty() &&
         !contains(forced_, t);
}

int Terms::most_added_columns() const {
  std::vector<int> widths;
  for (int t = 0; t < count(); ++t)
    if (!contains(forced_, t)) widths.push_back(width(t));
  const auto end = widths.begin() + std::max(max_terms_ - static_cast<int>(forced_.size()), 0);
  std::nth_element(widths.begin(), end, widths.end(), std::greater());
  return std::accumulate(widths.begin(), end, 0);
}

Subset Terms::closure(Subset subset) const {
  for (std::size_t i = 0, given = subset.size(); i < given; ++i)
    for (int other : needs(subset[i])) subset.push_back(other);
  subset.insert(subset.end(), forced_.begin(), forced_.end());
  sort_unique(subset);
  return subset;
}

std::optional<BrokenRule> Terms::broken_rule(const Subset& subset) const {
  using enum BrokenRule::Kind;
  for (int t : forced_)
    if (!contains(subset, t)) return BrokenRule{forced, t, t};
  for (int t : subset) {
    for (int other : Terms::needs(t))
      if (!contains(subset, other)) return BrokenRule{needs, t, other};
    for (int other : Terms::rivals(t))
      if (contains(subset, other)) return BrokenRule{rivals, t, other};
  }
  if (limits_count() && std::ssize(subset) > max_terms_)
    return BrokenRule{too_many, subset.back(), subset.back()};
  return std::nullopt;
}

Subset Terms::entering_with(int t, const Subset& held) const {
  Subset terms;
  std::ranges::set_difference(needs(t), held, std::back_inserter(terms));
  terms.insert(std::ranges::lower_bound(terms, t), t);
  return terms;
}

Subset Terms::leaving_with(int t, const Subset& held) const {
  Subset terms;
  std::ranges::set_intersection(needed_by(t), held, std::back_inserter(terms));
  terms.insert(std::ranges::lower_bound(terms, t), t);
  return terms;
}

bool Terms::may_enter(int t, const Subset& held, int leaving) const {
  const auto is_held = [&](int other) { return contains(held, other); };
  if (limits_count()) {
    const auto entering = 1 + std::ssize(needs(t)) - std::ranges::count_if(needs(t), is_held);
    if (std::ssize(held) - leaving + entering > max_terms_) return false;
  }
  const auto is_present = [&](int other) { return is_held(other) || contains(needs(t), other); };
  const auto fits = [&](int member) { return std::ranges::none_of(rivals(member), is_present); };
  return !is_held(t) && fits(t) && std::ranges::all_of(needs(t), [&](int other) {
    return is_held(other) || (fits(other) && !(other < t && need_each_other(t, other)));
  });
}

bool Terms::may_leave(int t, const Subset& held) const {
  return contains(held, t) && !contains(forced_, t) &&
         std::ranges::all_of(needed_by(t), [&](int other) {
           return !contains(held, other) || (other > t && need_each_other(t, other));
         });
}

bool Terms::need_each_other(int a, int b) const {
  return contains(needs(a), b) && contains(needs(b), a);
}

}  // namespace leapwise
