// The exact search: the best models of every size by leaps and bounds.
#pragma once

#include <limits>

#include "model/selection.hpp"
#include "runtime/runtime.hpp"

namespace leapwise {

struct Budget {
  static constexpr double unlimited = std::numeric_limits<double>::infinity();
  double time_limit = unlimited;  // seconds on the runtime's clock
  double patience = unlimited;    // give up once the search clearly needs more seconds than this
};

struct ExactResult {
  Selection models;
  bool finished = false;
  double seconds_needed = 0;  // the estimate, where the search gave up; else 0
};

// The best model of each size, with an RSS within the relative `gap` of the least.
ExactResult best_subsets(const Problem& problem, double gap, const Budget& budget,
                         Runtime& runtime);

}  // namespace leapwise
