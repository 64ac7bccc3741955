// The units that enter and leave a model, and the rules among them.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace leapwise {

// Term numbers in ascending order.
using Subset = std::vector<int>;

// The tie rule within a size: true if the first term that only one of them holds is in `a`.
bool comes_first(const Subset& a, const Subset& b);

struct BrokenRule {
  enum class Kind { forced, needs, rivals, too_many };
  Kind kind;
  // `term` is missing, or it needs `other`, or the two exclude each other. Where there are too many
  // terms, both are the last.
  int term, other;
};

class Terms {
 public:
  static constexpr int unlimited = std::numeric_limits<int>::max();

  // Terms are numbered by their first columns. A pair (a, b) of `needs` allows a only with b. A
  // model holds at most one term of each list in `exclusive`, and at most `max_terms` in all, the
  // forced ones among them.
  explicit Terms(std::span<const int> term_of_column, const Subset& forced = {},
                 const std::vector<std::pair<int, int>>& needs = {},
                 const std::vector<Subset>& exclusive = {}, int max_terms = unlimited);
  // One term for each of p columns, and no rules.
  static Terms singles(int p);

  int count() const { return static_cast<int>(start_.size()) - 1; }
  int of_column(int j) const { return term_of_column_[j]; }
  int width(int t) const { return start_[t + 1] - start_[t]; }
  std::span<const int> columns(int t) const {
    return {columns_.data() + start_[t], columns_.data() + start_[t + 1]};
  }
  bool has_groups() const { return count() != static_cast<int>(columns_.size()); }
  // Whether some term needs or excludes another. The limit on their number names none.
  bool has_rules() const { return !needs_.empty(); }
  // The most terms in a model, which is at most count().
  int max_terms() const { return max_terms_; }
  bool limits_count() const { return max_terms_ < count(); }
  // The most columns that a model can hold beside those of the forced terms.
  int most_added_columns() const;

  // A term is free if it is one column and no rule names it.
  bool is_free(int t) const;
  bool are_all_free() const { return !has_groups() && !has_rules() && forced_.empty(); }

  // The terms in every model, with all that they need.
  const Subset& forced() const { return forced_; }
  // By column: its term, or -1 if that is forced and so has no penalty. See Triangle::ridge.
  const int* penalty_terms() const {
    return (forced_.empty() ? term_of_column_ : penalty_terms_).data();
  }
  // Both are transitive and leave t out. Terms that need each other appear in both.
  std::span<const int> needs(int t) const { return rule(needs_, t); }
  std::span<const int> needed_by(int t) const { return rule(needed_by_, t); }
  // The terms that share an `exclusive` list with t.
  std::span<const int> rivals(int t) const { return rule(rivals_, t); }

  // The subset with the forced terms and all that its terms need.
  Subset closure(Subset subset) const;
  std::optional<BrokenRule> broken_rule(const Subset& subset) const;
  bool allows(const Subset& subset) const { return !broken_rule(subset); }

  // The allowed moves from the model `held`. A term enters with the absent terms that it needs, and
  // leaves with the held terms that need it. Where terms need each other, the first of them stands
  // for the move.
  Subset entering_with(int t, const Subset& held) const;
  Subset leaving_with(int t, const Subset& held) const;
  // Whether t is absent, neither it nor a term that enters with it would meet a rival, and there is
  // room for them once so many other terms have left.
  bool may_enter(int t, const Subset& held, int leaving = 0) const;
  // Whether t is held and not forced, and only terms that it needs in turn would leave with it.
  bool may_leave(int t, const Subset& held) const;
  bool need_each_other(int a, int b) const;

 private:
  std::span<const int> rule(const std::vector<Subset>& lists, int t) const {
    return has_rules() ? std::span<const int>(lists[t]) : std::span<const int>();
  }

  std::vector<int> term_of_column_, start_, columns_;
  int max_terms_;
  Subset forced_;
  std::vector<int> penalty_terms_;                  // empty where nothing is forced
  std::vector<Subset> needs_, needed_by_, rivals_;  // all empty where there are no rules
};

}  // namespace leapwise
