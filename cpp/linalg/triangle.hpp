// The matrix that every search reads.
#pragma once

#include <algorithm>
#include <cstddef>

#include "linalg/rank.hpp"

namespace leapwise {

// A view of R, where R'R holds the products of the centred, weighted [X y] and every column has
// length 1, or 0 if it is constant. Columns are contiguous and the response comes last. R is upper
// triangular, except for wide data, where it is dense with no more rows than the data have.
struct Triangle {
  const double* data = nullptr;
  int rows = 0;
  int p = 0;
  std::ptrdiff_t stride = 0;  // from one column to the next
  bool upper = true;
  bool from_gram = false;          // made by Cholesky, so rounding errors grow with |coefficients|²
  const double* noises = nullptr;  // by column: see rank.hpp. If null, each is the rank tolerance.
  double noise_factor = 1;
  double clear = clear_residual;

  const double* column(int j) const { return data + j * stride; }
  const double* response() const { return column(p); }
  // Column j is zero from this row on.
  int height(int j) const { return upper ? std::min(j + 1, rows) : rows; }
  double noise(int j) const { return noise_factor * (noises ? noises[j] : rank_tolerance); }

  // The same columns, of which only those within these tolerances of others depend on them. Huge
  // coefficients excuse no longer residual, so the rank can be too high but never too low.
  Triangle with_tolerances(const double* tolerances) const {
    return {data, rows, p, stride, upper, from_gram, tolerances, 1, rank_tolerance};
  }
  // The same columns, judged as if they had this multiple of their noise.
  Triangle with_noise_times(double factor) const {
    return {data, rows, p, stride, upper, from_gram, noises, noise_factor * factor, clear};
  }
};

}  // namespace leapwise
