// The leading models by one score, in the order that the tie rule gives.
//
// Rounding makes each score an interval. Models whose intervals overlap are tied, and the tie goes
// to the smaller model, and then to the one whose terms come first.
#pragma once

#include <set>
#include <vector>

#include "runtime/budget.hpp"
#include "search/contender.hpp"

namespace leapwise {

struct Entry {
  Contender model;
  double low, high;   // the score, less and plus its rounding error
  bool tied = false;  // with another model of its size; set by mark_ties()
};

void mark_ties(std::vector<Entry>& entries);

class Ranking {
 public:
  // Keeps the best `count` models, and all that are within `within` of the best.
  Ranking(int count, double within) : count_(count), within_(within) {}

  bool holds(const Subset& subset) const;
  // Returns whether limit() and tied_runner_up() may have changed.
  bool add(Entry entry);
  // Sorts the entries, and lets go of those that can no longer matter.
  void put_in_order();

  // A model that scores above this cannot enter.
  double limit() const { return limit_; }
  // The first model that is not kept, if it ties with the last that is. Models that tie with it and
  // come after it cannot matter either, which is what keeps a search of many equal models short.
  const Entry* tied_runner_up() const { return has_tied_runner_up_ ? &entries_[count_] : nullptr; }
  // After put_in_order(), the first kept() entries are the answer.
  const std::vector<Entry>& entries() const { return entries_; }
  int kept() const { return kept_; }

 private:
  // Up to this many entries, looking through them all is quicker than keeping an index.
  static constexpr int most_unindexed = 8;
  bool is_indexed() const { return count_ > most_unindexed || within_ > 0; }

  int count_;
  double within_;
  double limit_ = infinity;
  bool has_tied_runner_up_ = false;
  int kept_ = 0, unsorted_ = 0;
  std::vector<Entry> entries_;
  std::set<Subset> index_;
};

}  // namespace leapwise
