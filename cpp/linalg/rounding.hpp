// Dependencies that the rounding of the data blurs, as in end = start + duration with timestamps.
#pragma once

#include <limits>

#include "linalg/rows.hpp"

namespace leapwise {

// The relative error allowed for in a value as given: that of a few operations.
inline constexpr double value_rounding = 2 * std::numeric_limits<double>::epsilon();

// Makes such dependencies exact in `r`, the square upper triangle of `out`, so that no model fits
// the rounding errors. A column moves by about its own rounding at most.
void sharpen_dependencies(const Standardized& out, double* r, Runtime& runtime);

}  // namespace leapwise
