// What a search looks for: the models of least loss, by size or by a criterion.
#pragma once

#include "model/score.hpp"

namespace leapwise {

// The most models that one search keeps.
inline constexpr int max_models = 200'000;

struct Goal {
  int n_best = 1;
  double gap = 0;     // a model need only be found if its loss is lower by this share
  Score score;        // if given, all sizes compete in one ranking
  double within = 0;  // with a score: also keep every model this close to the best

  bool across_sizes() const { return !score.slope.empty(); }
};

}  // namespace leapwise
