// From the caller's rows to the triangle: a view of the rows, and their standardised triangle.
// Tall data get there by way of their RowMoments: see row_moments.hpp.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <vector>

#include "linalg/triangle.hpp"
#include "runtime/runtime.hpp"
#include "simd/buffer.hpp"

namespace leapwise {

enum class Number { f64, f32, i64, i32, i16, i8, u64, u32, u16, u8 };

// A view of a matrix in any layout. Strides are in bytes.
struct Matrix {
  const void* data = nullptr;
  int columns = 0;
  std::ptrdiff_t row_stride = 0, column_stride = 0;
  Number type = Number::f64;

  double at(std::int64_t row, int column) const;
  // The same, where the type of the entries is known.
  template <class T>
  double get(std::int64_t row, int column) const {
    T value;
    std::memcpy(&value, static_cast<const char*>(data) + row * row_stride + column * column_stride,
                sizeof value);
    return static_cast<double>(value);
  }
};

// A view of [X y]. A row of zero weight or frequency is never read.
struct Rows {
  Matrix x, y;  // y has one column, except in the moments of several responses
  std::int64_t count = 0;
  const double* weights = nullptr;      // by row of x, or null
  const double* frequencies = nullptr;  // likewise
  bool intercept = true;
  const std::int64_t* chosen = nullptr;  // `count` rows of x, repeats allowed; null for the first
  // By column of [X y], the machine epsilon of the type that it was stored in; null for double's.
  const double* epsilons = nullptr;

  int width() const { return x.columns + y.columns; }
  std::int64_t row(std::int64_t i) const { return chosen ? chosen[i] : i; }
  double weight(std::int64_t row) const {
    return (weights ? weights[row] : 1) * (frequencies ? frequencies[row] : 1);
  }
  // The given rows of x. The list must outlive the view.
  Rows only(std::span<const std::int64_t> list) const {
    return {x, y, std::ssize(list), weights, frequencies, intercept, list.data(), epsilons};
  }
};

// Whatever reads rows or takes a Runtime below may throw this, or Stopped.
struct NotFinite : std::domain_error {
  explicit NotFinite(int j) : std::domain_error("a value is not finite"), column(j) {}
  int column;  // of [X y]
};

struct Totals {
  std::int64_t rows = 0;      // of positive weight
  double n = 0;               // those rows, each counted by its frequency
  double weight_sum = 0;      // of weight times frequency
  double log_weight_sum = 0;  // of log(weight) times frequency

  void operator+=(const Totals& other) {
    rows += other.rows;
    n += other.n;
    weight_sum += other.weight_sum;
    log_weight_sum += other.log_weight_sum;
  }
};

// A mean as origin + shift, where the origin is one of the column's values. One double would lose
// the digits that matter under a large offset.
struct Mean {
  double origin = 0, shift = 0;

  double value() const { return origin + shift; }
  double operator-(const Mean& other) const {
    return (origin - other.origin) + (shift - other.shift);
  }
};

// A Triangle with its storage and the way back to the data's units. Reuse one to save allocations.
struct Standardized {
  Triangle triangle;          // its stride equals its rows
  std::vector<Mean> mean;     // by column of [X y]; zeros without an intercept
  std::vector<double> scale;  // 1 for a constant column
  std::vector<double> noise;
  Totals totals;
  bool intercept = true;
  Buffer<double> storage;
  double* lent = nullptr;  // if set, used in place of `storage`: triangle_height() × width entries
};

// The rows that the triangle will have. Fewer than rows.width() means that the data are wide.
int triangle_height(const Rows& rows);

// The triangle by the best route. Wide data are only standardised, with no moments.
void triangle_of(const Rows& rows, Standardized& out, Runtime& runtime);
// The most memory that it takes for `count` rows of `width` columns, with the triangle itself.
double triangle_bytes(std::int64_t count, int width);

// Rows of x, of positive weight, that differ from each other: all of them, or the first p + 2.
std::vector<std::int64_t> distinct_rows(const Rows& rows, Runtime& runtime);

}  // namespace leapwise
