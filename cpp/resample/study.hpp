// Searches and scores many splits, in parallel.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "exact/search.hpp"
#include "linalg/rows.hpp"
#include "resample/levels.hpp"

namespace leapwise {

enum class Strategy { exact, forward, backward };

struct Study {
  Rows rows;
  const Terms& terms;
  std::span<const FactorTerm> factors = {};
  Strategy search = Strategy::exact;
  int min_size = 0, max_size = 0;
  double gap = 0;
  bool row_errors = false;  // whether to find standard errors from the rows' losses
  bool keep_terms = false, keep_searches = false;
};

// The splits of some rounds are numbered through them; a batch is a stretch of those numbers.
struct Batch {
  std::span<const std::int32_t> codes;  // those of each Round in turn
  std::span<const int> folds;           // by round
  std::int64_t first = 0, end = 0;
  Budget budget = {};  // for this batch and the `later` splits, from now
  std::int64_t later = 0;
  int required = 0;  // the rounds that are searched even once the time is up
};

struct KeptSearch {
  Standardized training;
  std::size_t distinct = 0;
  ExactResult found;
};

// Only an exact search counts as unproved.
enum Status : std::int8_t { not_searched, unproved, searched };

// Tables of splits by sizes, from 0 to max_size. Size k is the best model of at most k slopes;
// where there is none, errors are NaN and `sizes` is -1.
struct Outcome {
  std::vector<double> mse, train_mse, se;
  std::vector<std::int32_t> sizes;
  std::vector<std::uint8_t> terms;  // a bit for each term, the lowest first, in whole bytes
  std::vector<std::int8_t> status;  // by split, as is `searches`
  std::vector<KeptSearch> searches;
  double seconds_needed = 0;  // the estimate for all the splits, where a search gave up; else 0
};

// A split's results depend on neither the threads nor the batch. When stopped, returns those so
// far.
Outcome run_study(const Study& study, const Batch& batch, Runtime& runtime);

}  // namespace leapwise
