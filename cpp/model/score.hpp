// A criterion as a table by size, which puts the losses of models of all sizes on one scale.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace leapwise {

// Size k scores slope[k] * f(loss) + offset[k], where f is the logarithm or the identity. Lower is
// better. A loss of 0 is an exact fit.
struct Score {
  std::vector<double> slope, offset;
  bool logarithmic = false;
  bool exact_fits_count = true;  // if so the smallest wins; if not, none is listed

  int largest_size() const { return int(std::min(slope.size(), offset.size())) - 1; }
  bool is_defined(int size) const { return size <= largest_size() && std::isfinite(offset[size]); }

  // Infinite where the criterion is undefined, and minus infinity for an exact fit.
  double of(int size, double loss) const {
    constexpr double most = std::numeric_limits<double>::infinity();
    if (!is_defined(size)) return most;
    if (loss <= 0) return -most;
    return slope[size] * (logarithmic ? std::log(loss) : loss) + offset[size];
  }

  // The loss at which a model of a defined size has this score, rounded up.
  double loss_for(int size, double score) const {
    constexpr double rounding = 1e-13;
    const double x = (score - offset[size]) / slope[size];
    return std::max((logarithmic ? std::exp(x) : x) * (1 + rounding), 0.0);
  }
};

}  // namespace leapwise
