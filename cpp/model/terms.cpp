#include "model/terms.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace leapwise {
namespace {

void sort_unique(Subset& subset) {
  std::sort(subset.begin(), subset.end());
  subset.erase(std::unique(subset.begin(), subset.end()), subset.end());
}

}  // namespace

bool comes_first(const Subset& a, const Subset& b) {
  const auto [in_a, in_b] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
  return in_a != a.end() && (in_b == b.end() || *in_a < *in_b);
}

Terms::Terms(std::span<const int> term_of_column, const Subset& forced,
             const std::vector<std::pair<int, int>>& needs, const std::vector<Subset>& exclusive)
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
}

Terms Terms::singles(int p) {
  std::vector<int> term_of_column(p);
  std::iota(term_of_column.begin(), term_of_column.end(), 0);
  return Terms(term_of_column);
}

Subset Terms::closure(Subset subset) const {
  for (std::size_t i = 0, given = subset.size(); i < given; ++i)
    for (int other : needs(subset[i])) subset.push_back(other);
  subset.insert(subset.end(), forced_.begin(), forced_.end());
  sort_unique(subset);
  return subset;
}

bool Terms::allows(const Subset& subset) const {
  const auto holds = [&](int t) { return std::binary_search(subset.begin(), subset.end(), t); };
  return std::ranges::all_of(forced_, holds) && std::ranges::all_of(subset, [&](int t) {
           return std::ranges::all_of(needs(t), holds) && std::ranges::none_of(rivals(t), holds);
         });
}

}  // namespace leapwise
