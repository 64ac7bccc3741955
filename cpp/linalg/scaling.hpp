// The rules for a column's scale that tall and wide data share.
//
// A column's `unit` is a power of two that its values are multiplied by, so that their squares
// neither overflow nor underflow. Its `scale` is its centred length in the data's own units.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/rows.hpp"

namespace leapwise {

// The unit of a column that has been constant so far.
inline constexpr double largest_unit = 0x1p896;

// Lowers a unit until `magnitude`, which must be finite, is safe to square in it. The steps are
// coarse so that units seldom change, and powers of two so that they never change a digit.
inline double unit_for(double magnitude, double unit) {
  while (magnitude * unit > 0x1p64) unit *= 0x1p-128;
  return unit;
}

// Sets the mean, scale and noise of column j from its centred squares in the given unit, and
// returns the factor that gives it length 1. That is 0 if it varies by no more than its values'
// rounding.
inline double set_scale(Standardized& out, int j, const Mean& mean, double squares, double unit,
                        const double* epsilons) {
  const double length = std::sqrt(squares), scale = length / unit;
  if (!std::isfinite(scale)) throw NotFinite(j);
  // A value as given may be off by the rounding of a few operations.
  const double rounding = 2 * (epsilons ? epsilons[j] : std::numeric_limits<double>::epsilon());
  const double offset = rounding * std::abs(mean.value()) * std::sqrt(out.totals.weight_sum);
  const bool varies = scale > offset;
  out.mean[j] = mean;
  out.scale[j] = varies ? scale : 1;
  out.noise[j] = std::max(rank_tolerance, varies ? rounding + offset / scale : 0);
  return varies ? 1 / length : 0;
}

// Sizes `out` for a triangle of `height` rows, and returns where its entries go.
inline double* lay_out(Standardized& out, const Totals& totals, bool intercept, int height,
                       int width) {
  if (!out.lent) out.storage.resize(std::size_t(height) * width);
  double* r = out.lent ? out.lent : out.storage.data();
  out.noise.resize(width);
  out.triangle = {r, height, width - 1, height, height == width, false, out.noise.data()};
  out.mean.resize(width);
  out.scale.resize(width);
  out.totals = totals;
  out.intercept = intercept;
  return r;
}

}  // namespace leapwise
