// From the caller's rows to the triangle: a view of the rows, a mergeable summary of any of them,
// and the standardised triangle of a summary.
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
  Matrix x, y;  // y has one column, except in a summary of several responses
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

// Whatever reads rows or takes a Runtime below may throw these two.
struct NotFinite : std::domain_error {
  explicit NotFinite(int j) : std::domain_error("a value is not finite"), column(j) {}
  int column;  // of [X y]
};
struct Stopped : std::runtime_error {
  Stopped() : std::runtime_error("stopped while reading the rows") {}
};

inline void throw_if_stopped(Runtime& runtime) {
  if (runtime.stopped()) throw Stopped();
}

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

// `quick` keeps the products of the columns, and yields a triangle only where they are well
// conditioned. `careful` keeps their Householder triangle, for about twice the work.
enum class Route { quick, careful };

// The means and centred products of some rows, in width² memory. Const methods are thread-safe.
struct Summary {
  Summary(int columns, bool centred, Route how, Target simd);  // of no rows

  void clear();
  // Reads the rows on the calling thread.
  void add(const Rows& rows, Runtime& runtime);
  // Both must have the same width, intercept and route. Costs width² if quick, else width³.
  void merge(const Summary& other, Runtime& runtime);
  // False, with `out` unusable, if the route is quick and the columns need the careful one.
  [[nodiscard]] bool standardize(Standardized& out, Runtime& runtime,
                                 const double* epsilons = nullptr) const;
  // The weighted sum of squared errors on these rows, in the data's units, of a model fitted to
  // `training`: the ascending `columns` and `coef` of a Fit. Costs size² if quick, else size ×
  // width. A quick summary is accurate enough only where training.triangle.from_gram.
  double squared_error(const Standardized& training, std::span<const int> columns,
                       std::span<const double> coef) const;
  // The summary of the given columns alone, which must ascend.
  Summary select(std::span<const int> columns, Runtime& runtime) const;
  // The summary of the same rows with no intercept.
  Summary uncentered(Runtime& runtime) const;

  int width, stride;
  bool intercept;
  Route route;
  Target target;
  Totals totals;
  std::vector<Mean> mean;
  std::vector<double> unit;  // powers of two that the columns are multiplied by, against overflow
  Buffer<double> matrix;     // the products or their triangle: (i, j) at i * stride + j, for i ≤ j
};

// Summary::add on the runtime's threads. The result does not depend on their number.
Summary summarize(const Rows& rows, Route route, Runtime& runtime);

// The rows that the triangle will have. Fewer than rows.width() means that the data are wide.
int triangle_height(const Rows& rows);

// The triangle by the best route. Wide data are only standardised, with no summary.
void triangle_of(const Rows& rows, Standardized& out, Runtime& runtime);

// Rows of x, of positive weight, that differ from each other: all of them, or the first p + 2.
std::vector<std::int64_t> distinct_rows(const Rows& rows, Runtime& runtime);

}  // namespace leapwise
