// The best models so far, shared by all threads, and the RSS that each size must now beat.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "search/goal.hpp"
#include "search/ranking.hpp"

namespace leapwise {

class Leaderboard {
 public:
  // A fit is exact up to an RSS of `exact_rss`.
  Leaderboard(Goal goal, int min_size, int max_size, double exact_rss);

  // A model of this size is wanted only if its RSS is at most this. It never rises.
  double cutoff(int size) const { return cutoffs_[size].load(std::memory_order_relaxed); }

  // For a size that no allowed model has.
  void rule_out(int size) { cutoffs_[size] = -infinity; }

  // Whether some size has more tied models than it needs.
  bool crowded() const { return crowded_.load(std::memory_order_relaxed); }
  // Whether this size is one of them, and models with at least this RSS cannot beat the tied ones.
  bool may_only_tie(int size, double least_rss) const {
    return std::max(least_rss, 0.0) >= tie_floors_[size].load(std::memory_order_relaxed);
  }
  // If so, the subset that they must come before to matter.
  std::optional<Subset> tie_to_beat(int size, double least_rss) const;

  // False where a fit of this subset, expected to have this size, would be wasted.
  bool may_want(const Subset& subset, int size, double least_rss) const;
  bool admits(const Fit& fit) const;
  void add(Fit fit);
  // Notes a model that may or may not have this size, as rounding falls.
  void add_doubt(const Fit& fit);

  // For each size, the model with the least RSS that rounding leaves possible, of those noted as
  // doubts and of those added with an imprecise RSS. Where there is none, that RSS is infinite.
  struct Least {
    Subset terms;
    double rss = infinity;
  };
  std::vector<Least> doubts() const {
    const std::lock_guard lock(mutex_);
    return doubts_;
  }
  std::vector<Least> imprecise() const {
    const std::lock_guard lock(mutex_);
    return imprecise_;
  }

  // The answer so far, in order. With `spares`, also the runners-up that show a tie.
  std::vector<Entry> standings(bool spares = false);
  std::size_t count() const;
  // The best score that models with these RSS, one for each size, could have.
  double least_score(const std::vector<double>& rss) const;
  const Goal& goal() const { return goal_; }

 private:
  double score(int size, double rss) const;
  double rss_for(int size, double score) const;
  int ranking_of(int size) const { return goal_.across_sizes() ? 0 : size - min_size_; }
  const Entry* last_tied(int size, double least_rss) const;
  void publish(int size);

  const Goal goal_;
  const int min_size_, max_size_;
  const double exact_rss_;
  std::vector<Least> doubts_, imprecise_;
  mutable std::mutex mutex_;
  std::vector<Ranking> rankings_;
  std::vector<std::atomic<double>> cutoffs_, tie_floors_;
  std::atomic<bool> crowded_{false};
};

}  // namespace leapwise
