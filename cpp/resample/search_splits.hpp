// Searches the training rows of many splits, in parallel, and scores the models on the test rows.
#pragma once

#include <cstdint>
#include <vector>

#include "exact/search.hpp"
#include "resample/models_by_size.hpp"
#include "resample/split_queue.hpp"

namespace leapwise {

// How each training set is searched, and what is kept of it beside the errors.
struct TrainingSearch {
  Strategy strategy = Strategy::exact;
  int min_size = 0, max_size = 0;
  double gap = 0;
  bool row_errors = false;  // whether to find standard errors from the rows' losses
  bool keep_terms = false, keep_searches = false;
};

struct KeptSearch {
  Standardized training;
  std::size_t distinct = 0;
  ExactResult found;
};

struct SplitScores {
  // Splits by sizes, from 0 to max_size. Size k is the model of the search with max_size = k, and
  // its errors are NaN if there is none.
  std::vector<double> mse, train_mse, se;
  std::vector<std::uint8_t> changed;  // whether that model differs from the last size's
  std::vector<std::uint8_t> terms;    // its terms as bits, the lowest first, in whole bytes
  // By split. Only an exact search counts as unproved.
  std::vector<std::uint8_t> searched, unproved;
  std::vector<KeptSearch> searches;
  double seconds_needed = 0;  // the estimate for all the splits, where a search gave up; else 0
};

// The budget counts from now. A split's results depend on neither the threads nor the range. When
// stopped, this returns the results so far.
SplitScores search_splits(const StudyData& data, const TrainingSearch& how, const SplitRange& range,
                          const Budget& budget, Runtime& runtime);

// The working memory for partitions of these numbers of folds, beside the results.
double search_splits_bytes(const Rows& rows, std::span<const int> folds, int threads);

}  // namespace leapwise
