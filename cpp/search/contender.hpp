// A fitted model as the search layer sees it, whatever its loss measures.
#pragma once

#include <vector>

#include "model/terms.hpp"

namespace leapwise {

struct Contender {
  Subset terms;
  std::vector<int> columns;  // that have a slope
  std::vector<double> coef;  // carried along for the result
  double loss = 0;           // exactly 0 for an exact fit
  double error = 0;          // what rounding may have done to the loss
  // Below `loss` only where that error is large enough to see. The model is then called imprecise.
  double least_loss = loss;

  int size() const { return static_cast<int>(columns.size()); }
};

}  // namespace leapwise
