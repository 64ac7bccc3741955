// The kernels of Factor. Columns are `stride` apart, which is a whole number of vectors.
#pragma once

#include "simd/target.hpp"

namespace leapwise {

// Reflects rows [top, bottom) of `count` columns so that the first is zero below `top`. One more
// column serves as scratch. Does nothing and returns false if those rows of the first column are
// no longer than `tolerance`.
LEAPWISE_KERNEL(bool reflect(double* columns, int stride, int count, int top, int bottom,
                             double tolerance))

// Solves U x = b in place, where column i of U is column pivots[i] of `columns`.
LEAPWISE_KERNEL(void back_substitute(const double* columns, int stride, const int* pivots,
                                     int count, double* b))

}  // namespace leapwise
