// What is kept of the models of each split: their test errors, terms and coefficients.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "exact/search.hpp"
#include "resample/absent_levels.hpp"
#include "resample/split_queue.hpp"
#include "resample/test_error.hpp"

namespace leapwise {

// What to find out about each model, beside its mean squared errors.
struct Wanted {
  Loss loss = Loss::squared;
  bool row_errors = false;  // standard errors from the rows' losses
  bool terms = false, fits = false, searches = false;
};

struct KeptSearch {
  Standardized training;
  std::size_t distinct = 0;
  std::vector<ExactResult> found;  // by ridge
};

// The slopes of one split's models, end to end and in the data's units.
struct Slopes {
  std::vector<int> columns;
  std::vector<double> values;
};

// Each split has a model for each size from 0 and each ridge, with the ridge varying fastest. Size
// k is the model of the search with max_size = k. A procedure that picks its own size has one
// model in all.
struct SplitScores {
  SplitScores(std::int64_t splits, int model_count, int ridge_count, int term_count, Wanted what);

  // Scores the models of one ridge, by size and null where there is none. `test` holds the moments
  // of the test rows, if they are at hand. Different splits may be entered at the same time.
  void enter(const StudyData& data, const PendingSplit& split, const Standardized& training,
             const RowMoments* test, int ridge_number, const Problem& problem,
             std::span<const Fit* const> by_size, Runtime& runtime);

  int models, ridges, term_bytes;
  Wanted wanted;

  // Splits by models. Errors are NaN where there is no model.
  std::vector<double> mse, train_mse;
  std::vector<double> loss;           // the mean loss, unless that is the squared one
  std::vector<double> se;             // of the mean loss, with `row_errors`
  std::vector<std::uint8_t> changed;  // whether the model differs from that of the last size
  std::vector<int> sizes;
  std::vector<std::uint8_t> terms;  // as bits, the lowest first, in whole bytes
  // With `fits`: what predicted the test rows, and its place among the slopes of the split.
  std::vector<double> intercepts;
  std::vector<int> first_slope, slope_count;

  // By split. Only an exact search counts as unproved.
  std::vector<std::uint8_t> searched, unproved;
  std::vector<Slopes> slopes;
  std::vector<KeptSearch> searches;

  double seconds_needed = 0;  // the estimate for all the splits, where a search gave up; else 0
};

}  // namespace leapwise
