// Turns subsets that look promising into entries of the leaderboard, by fitting them on R.
#pragma once

#include "model/selection.hpp"
#include "search/leaderboard.hpp"

namespace leapwise {

// One for each thread.
class Judge {
 public:
  Judge(const Problem& problem, Leaderboard& board, Target target);

  // For the model of a greedy path, which is allowed and has no idle term.
  void take(Fit fit);
  // Each returns whether the model was good enough to be passed on.
  bool offer(Subset subset);
  // For a subset that matters only if it has this size, and whose RSS is known not to be less.
  bool offer(Subset subset, int size, double least_rss) {
    return board_.may_want(subset, size, least_rss) && offer(std::move(subset));
  }

  // Whether every model that holds these terms, whose rank is given, has an idle one.
  bool is_dead_end(Subset subset, int rank);
  // Whether a free term is idle in every model that holds it and these terms.
  bool adds_nothing(int term, Subset subset);

 private:
  bool is_wanted(const Fit& fit, Fitter& fitter) const;
  Fitter with_noise_times(double factor) const;

  const Problem& problem_;
  Leaderboard& board_;
  const Target target_;
  Fitter fitter_;
};

}  // namespace leapwise
