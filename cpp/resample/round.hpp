// One division of the rows into folds, and the training triangle of each fold.
//
// A training triangle is merged from summaries of its own rows alone, by a route that those rows
// decide. No value of a test row can reach it, even through rounding.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "linalg/row_moments.hpp"

namespace leapwise {

using RowList = std::span<const std::int64_t>;

// Safe to share among threads.
class Round {
 public:
  // A row with code f > 0 is tested in fold f - 1 and trains the other folds. A row with code -m
  // trains every fold m times, and one with code 0 is not used. `threads` may summarise the rows.
  Round(const Rows& rows, std::span<const std::int32_t> codes, int folds, int threads);

  RowList test(int fold) { return between(start_[fold], start_[fold + 1]); }
  RowList train(int fold) { return between(start_[fold + 1], used_ + start_[fold]); }
  RowList used() { return between(0, used_); }
  // As distinct_rows counts them.
  std::size_t distinct_training_rows(int fold, Runtime& runtime);

  // Fills `out`. Returns a summary of the test rows that can score models of it, if there is one.
  // `work` is the calling thread's scratch.
  const RowMoments* training(int fold, Standardized& out, std::optional<RowMoments>& work,
                             Runtime& runtime);

 private:
  // By block: the summary of its rows, and of all the others.
  struct Summaries {
    std::vector<RowMoments> inside, outside;
  };

  RowList between(std::int64_t from, std::int64_t to);
  std::int64_t training_size(int fold) const { return used_ - (start_[fold + 1] - start_[fold]); }
  int blocks() const { return static_cast<int>(first_fold_.size()) - 1; }
  const Summaries& summaries(Route route, Runtime& runtime);
  std::vector<RowMoments> summarize_blocks(Route route, Runtime& runtime) const;

  const Rows rows_;
  const std::span<const std::int32_t> codes_;
  const int threads_;
  // The rows fold by fold, those that always train, and the folds again: so each training set is
  // one stretch. Large folds are mostly served without it, so it is made when first needed.
  std::once_flag ordered_;
  std::vector<std::int64_t> order_, start_;
  std::int64_t used_ = 0;
  // Neighbouring folds share a block until it has as many rows as a summary has, which keeps the
  // summaries of leave-one-out within the size of the data.
  std::vector<int> block_of_, first_fold_;
  std::mutex mutex_;
  std::optional<Summaries> by_route_[2];
};

}  // namespace leapwise
