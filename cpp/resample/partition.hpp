// One division of the rows into folds, and the training triangle of each fold.
//
// A training triangle is merged from the moments of its own rows alone, by a route that those rows
// decide. No value of a test row can reach it, even through rounding.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "linalg/row_moments.hpp"
#include "resample/cell_weights.hpp"
#include "resample/study_data.hpp"

namespace leapwise {

// Safe to share among threads.
class Partition {
 public:
  // A row with code f > 0 is tested in fold f - 1 and trains the other folds. A row with code -m
  // trains every fold m times, and one with code 0 is not used. The rows are read on `threads`.
  Partition(const StudyData& data, std::span<const std::int32_t> codes, int folds, int threads);

  RowList test(int fold) { return between(start_[fold], start_[fold + 1]); }
  RowList train(int fold) { return between(start_[fold + 1], used_ + start_[fold]); }
  CellWeights training_cells(int fold);
  // As distinct_rows counts them.
  std::size_t distinct_training_rows(int fold, Runtime& runtime);

  // Fills `out`. Returns the moments of the test rows, if they are at hand, for scoring its models.
  // `work` is the calling thread's scratch.
  const RowMoments* training(int fold, Standardized& out, std::optional<RowMoments>& work,
                             Runtime& runtime);

 private:
  // By block: the moments of its rows, and of all the others.
  struct BlockMoments {
    std::vector<RowMoments> inside, outside;
  };

  RowList between(std::int64_t from, std::int64_t to);
  std::int64_t training_size(int fold) const { return used_ - (start_[fold + 1] - start_[fold]); }
  int blocks() const { return static_cast<int>(first_fold_.size()) - 1; }
  const BlockMoments& block_moments(Route route, Runtime& runtime);
  std::vector<RowMoments> read_blocks(Route route, Runtime& runtime) const;

  const StudyData& data_;
  const Rows rows_;
  const std::span<const std::int32_t> codes_;
  const int threads_;
  // The rows fold by fold, those that always train, and the folds again: so each training set is
  // one stretch. Large folds are mostly served without it, so it is made when first needed.
  std::once_flag ordered_;
  std::vector<std::int64_t> order_, start_;
  std::int64_t used_ = 0;
  // Neighbouring folds share a block until it has as many rows as columns, which keeps the
  // moments of leave-one-out within the size of the data.
  std::vector<int> block_of_, first_fold_;
  std::once_flag weighed_;
  std::optional<CellWeights> cells_;  // of all the rows used
  std::mutex mutex_;
  std::optional<BlockMoments> by_route_[2];
};

}  // namespace leapwise
