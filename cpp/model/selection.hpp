// What every search is asked, and what it answers.
#pragma once

#include <limits>
#include <vector>

#include "linalg/triangle.hpp"
#include "model/fit.hpp"
#include "model/terms.hpp"

namespace leapwise {

struct Problem {
  Triangle triangle;
  const Terms& terms;
  int min_size = 0;
  int max_size = std::numeric_limits<int>::max();
  double freedom = 0;  // the rows, less one for an intercept; 0 if unknown
};

struct Choice {
  Fit fit;
  bool proved = false;   // no allowed model of this size deserves its place more
  bool tied = false;     // rounding cannot separate it from another model of this size
  double rss_bound = 0;  // the model that deserves this place has at least this RSS
};

// By size, and within a size best first.
using Selection = std::vector<Choice>;

}  // namespace leapwise
