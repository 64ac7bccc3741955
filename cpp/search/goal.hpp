// What the exact search looks for.
#pragma once

#include "model/score.hpp"

namespace leapwise {

// The most models that one search keeps.
inline constexpr int max_models = 200'000;

struct Goal {
  int n_best = 1;
  double gap = 0;     // a model need only be found if its RSS is better by this share
  Score score;        // if given, all sizes compete in one ranking
  double within = 0;  // with a score: also keep every model this close to the best

  bool across_sizes() const { return !score.slope.empty(); }
};

}  // namespace leapwise
