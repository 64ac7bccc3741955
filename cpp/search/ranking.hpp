// The leading models by one score, in the order that the tie rule gives.
#pragma once

#include <limits>
#include <set>
#include <vector>

#include "model/fit.hpp"
#include "runtime/budget.hpp"

namespace leapwise {

struct Entry {
  Fit fit;
  double low, high;   // the score, less and plus its rounding error
  bool tied = false;  // with another model of its size; set by mark_ties()
};

void mark_ties(std::vector<Entry>& entries);

class Ranking {
 public:
  // Keeps the best `count` models, and all that are within `within` of the best.
  Ranking(int count, double within) : count_(count), within_(within) {}

  bool holds(const Subset& subset) const;
  // Returns whether limit() and last_tied() may have changed.
  bool add(Entry entry);
  // Puts the entries in order and lets go of those that can no longer matter.
  void settle();

  // A model that scores above this cannot enter.
  double limit() const { return limit_; }
  // The runner-up, if it ties with the last model kept. Models that tie with it and come after it
  // cannot matter either, which is what keeps a search of many equal models short.
  const Entry* last_tied() const { return crowded_ ? &entries_[count_] : nullptr; }
  // After settle(), the first kept() entries are the answer.
  const std::vector<Entry>& entries() const { return entries_; }
  int kept() const { return kept_; }

 private:
  bool is_long() const { return count_ > 8 || within_ > 0; }

  int count_;
  double within_;
  double limit_ = infinity;
  bool crowded_ = false;
  int kept_ = 0, unsettled_ = 0;
  std::vector<Entry> entries_;
  std::set<Subset> index_;  // of a long ranking
};

}  // namespace leapwise
