// The rank rule: when a column depends on others.
//
// Each column has a noise, which is the share of its length that rounding may have changed. A
// combination of columns with coefficients u then has the noise sqrt(sum of (u[j] noise[j])²). A
// column depends on others if its residual on them is within the noise of the combination that
// leaves it. The rank of a model comes from asking this of its columns in their given order, and so
// rests on those columns alone.
#pragma once

#include <algorithm>
#include <limits>

namespace leapwise {

// The least noise of a column of length 1. It leaves every fit four digits or more.
inline constexpr double rank_tolerance = 1e-11;
inline constexpr double rank_squares = rank_tolerance * rank_tolerance;

// A longer residual is real whatever the noise. Values that look rounded may be exact, so too high
// a limit would lose real columns, and too low a one would fit the rounding of coarse ones.
inline constexpr double clear_residual = 1e-2;
inline constexpr double clear_squares = clear_residual * clear_residual;

inline bool is_noise(double residual_squares, double noise_squares, double clear = clear_residual) {
  return residual_squares <= std::min(noise_squares, clear * clear);
}

// What computing the triangle may leave of an exact dependency, even on millions of rows. A
// dependency with a longer residual is called blurred: it holds only to the rounding of the data,
// as end = start + duration does, and the models that differ by it have slightly different fits.
inline constexpr double exact_residual = 2e-13;
// Beside nearly dependent columns even that matters, as it is multiplied by their huge
// coefficients. There, only the rounding of a few operations passes for exact.
inline constexpr double strict_residual = 16 * std::numeric_limits<double>::epsilon();

}  // namespace leapwise
