// Searches the training rows of many splits, in parallel, and scores the models on the test rows.
#pragma once

#include <vector>

#include "resample/models_by_size.hpp"
#include "resample/own_choice.hpp"
#include "resample/split_scores.hpp"

namespace leapwise {

// How each training set is searched.
struct TrainingSearch {
  Strategy strategy = Strategy::exact;
  int min_size = 0, max_size = 0;
  double gap = 0;
  std::vector<double> ridges{0};  // each is searched on the same training triangle
  Wanted wanted{};
  std::int64_t absorbed = 0;  // the degrees of freedom of fixed effects already taken off the rows
};

// The budget counts from now. A split's results depend on neither the threads nor the range. When
// stopped, this returns the results so far. With `own`, each training set picks one model, and
// there is one ridge.
SplitScores search_splits(const StudyData& data, const TrainingSearch& how, const SplitRange& range,
                          const Budget& budget, Runtime& runtime, const OwnChoice* own = nullptr);

// The working memory for partitions of these numbers of folds, beside the results.
double search_splits_bytes(const Rows& rows, std::span<const int> folds, int threads);

}  // namespace leapwise
