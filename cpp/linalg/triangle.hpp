// The matrix that every search reads, and the tolerance that decides rank on it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>

namespace leapwise {

// A column whose distance from the span of others is at most this, at unit length, depends on
// them. A fit is exact where the response does.
inline constexpr double rank_tolerance = 1e-11;
inline constexpr double rank_squares = rank_tolerance * rank_tolerance;

// So does one whose residual is no more than the rounding of the combination that leaves it, as a
// duration's is on two timestamps. Only a residual below `doubtful_residual` need be asked about.
inline constexpr double doubtful_residual = 1e-6;
inline bool is_rounding(double residual_squares, std::span<const double> coef) {
  constexpr double unit = rank_tolerance / 50;  // twice what the triangle may leave of a dependency
  return residual_squares <=
         unit * unit * std::inner_product(coef.begin(), coef.end(), coef.begin(), 0.0);
}

// A view of R, where R'R holds the products of the centred, weighted [X y] and every column has
// length 1, or 0 if it is constant. Columns are contiguous and the response comes last. R is upper
// triangular, except for wide data, where it is dense with no more rows than the data have.
struct Triangle {
  const double* data = nullptr;
  int rows = 0;
  int p = 0;
  std::ptrdiff_t stride = 0;  // from one column to the next
  bool upper = true;
  bool from_gram = false;  // made by Cholesky, so rounding errors grow with |coefficients|²

  const double* column(int j) const { return data + j * stride; }
  const double* response() const { return column(p); }
  // Column j is zero from this row on.
  int height(int j) const { return upper ? std::min(j + 1, rows) : rows; }
};

}  // namespace leapwise
