// The matrix that every search reads, and the tolerance that decides rank on it.
#pragma once

#include <algorithm>
#include <cstddef>

namespace leapwise {

// A column whose distance from the span of others is at most this, at unit length, depends on
// them. A fit is exact where the response does.
inline constexpr double rank_tolerance = 1e-11;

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
