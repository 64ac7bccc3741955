// The kernels of UpdatedFactor. Matrices are stored by rows, `stride` apart, unless said otherwise.
#pragma once

#include <cstddef>

#include "linalg/triangle.hpp"
#include "simd/target.hpp"

namespace leapwise {

struct RowsView {
  double* data;
  std::ptrdiff_t stride;

  double* operator[](int i) const { return data + i * stride; }
};

// In a triangle of `width` columns, moves column `from` forward to place `to` and restores the
// triangle. Rows above `to` are not touched, and the new row `to` is written to `top` alone.
LEAPWISE_KERNEL(void rotate_forward(RowsView r, int width, int from, int to, double* top))

// In a triangle of `size` columns, moves column `from` to the last place and restores the triangle.
// The same rotations are applied to z and to the rows of `carried`, which are `length` long.
LEAPWISE_KERNEL(void rotate_back(RowsView r, int size, int from, double* z, RowsView carried,
                                 int length))

// Solves R x = b in place.
LEAPWISE_KERNEL(void solve_upper(RowsView r, int size, double* b))

// Writes row i of the inverse of R.
LEAPWISE_KERNEL(void invert_row(RowsView r, int size, int i, double* row))

// out[j] = (column j)'v, for the columns [from, to).
LEAPWISE_KERNEL(void column_products(const Triangle& triangle, int from, int to, const double* v,
                                     double* out))

// Takes from x its part along each of `count` orthonormal rows. Returns the squares that are left.
LEAPWISE_KERNEL(double project_out(RowsView rows, int count, int length, double* x))

LEAPWISE_KERNEL(double inner(const double* a, const double* b, int length))

// y += t x
LEAPWISE_KERNEL(void accumulate(double* y, double t, const double* x, int length))

// The first j with the greatest (products[j] + a t[j])² / (squares[j] + b t[j]²), which is written
// to `gain`; -1 if no denominator exceeds `least`. The length is a whole number of vectors.
LEAPWISE_KERNEL(int best_exchange(const double* products, const double* squares, const double* t,
                                  double a, double b, double least, int length, double* gain))

}  // namespace leapwise
