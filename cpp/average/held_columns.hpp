// The columns that a node of the exact sum holds, and what they add to the products of the slopes.
#pragma once

#include <algorithm>
#include <vector>

#include "average/free_subsets.hpp"
#include "average/open_columns.hpp"
#include "average/sums.hpp"
#include "simd/rows.hpp"

LEAPWISE_BEGIN_SIMD

// The rows of R on the way to a node. With T the inverse of the held columns' triangle, Z the rows'
// entries for the response and the free columns, and v the vector u of subset_steps.hpp, the held
// columns have u = -T Z v, plus noise of covariance σ² T T'.
class HeldColumns {
 public:
  explicit HeldColumns(const LeastSquaresSpace& space) : space_(space) {}

  int size() const { return int(columns_.size()); }
  const std::vector<int>& columns() const { return columns_; }

  // Takes in the first slot of `open`.
  void take(OpenColumns& open, double* scratch) {
    if (std::ssize(rows_) == size()) {
      rows_.emplace_back(space_.triangle.p + 1);
      inverse_.emplace_back();
    }
    double* kept = rows_[size()].data();
    const int slot = open.first;
    const double* row = open.eliminate(scratch);
    for (int s = slot; s <= open.end; ++s) kept[open.column[s]] = row[s];
    columns_.push_back(open.column[slot]);
  }
  void release_to(int count) {
    columns_.resize(count);
    inverted_ = std::min(inverted_, count);
  }

  // Adds the products of some models that differ only in the columns `free`, of which the first is
  // the response. `moments` is their G, and `variance` is as in Sums.
  void add_products(std::span<const int> free, const double* moments, double variance, Sums& sums) {
    invert();
    const int k = size(), m = int(free.size());
    listed_ = columns_;
    for (int j : space_.centred())
      if (std::ranges::find(columns_, j) == columns_.end()) listed_.push_back(j);
    const int n = int(listed_.size()), width = padded(n);
    work_.resize(std::size_t(2 * m + 1) * width);
    // Row a of `slopes` is how u of the listed columns moves with v[a], and `cross` is G times
    // that.
    double *slopes = work_.data(), *cross = slopes + m * width, *row = cross + m * width;
    const auto into = [](double* to) { return [to](int q, Vec x) { store(to + q, x); }; };

    std::fill_n(slopes, m * width, 0.0);
    for (int a = 0; a < m; ++a)
      combine_rows(
          k, 0, padded(k), [&](int i) { return -rows_[i][free[a]]; },
          [&](int i) { return inverse_[i].data(); }, into(slopes + a * width));
    for (int i = 0; i < n; ++i) slopes[i] += space_.centre()[listed_[i]];
    for (int a = 0; a < m; ++a) {
      combine_rows(
          m, 0, width, [&](int b) { return moments[packed(std::max(a, b), std::min(a, b))]; },
          [&](int b) { return slopes + b * width; }, into(cross + a * width));
      for (int i = 0; i < n; ++i) sums.product(free[a], listed_[i]) += cross[a * width + i];
      for (int b = 0; b <= a; ++b) sums.product(free[a], free[b]) += moments[packed(a, b)];
    }
    for (int i = 0; i < n; ++i) {
      combine_rows(
          m + std::max(k - i, 0), 0, padded(i + 1),
          [&](int a) { return a < m ? slopes[a * width + i] : variance * inverse_[i + a - m][i]; },
          [&](int a) { return a < m ? cross + a * width : inverse_[i + a - m].data(); }, into(row));
      for (int j = 0; j <= i; ++j) sums.product(listed_[i], listed_[j]) += row[j];
    }
  }

 private:
  // Column c of T rests on the first c + 1 rows alone, so it lasts until one of them is released.
  void invert() {
    const int width = padded(size());
    for (int c = 0; c < size(); ++c)
      if (std::ssize(inverse_[c]) < width) inverse_[c].resize(width);
    for (int& c = inverted_; c < size(); ++c) {
      const double pivot = rows_[c][columns_[c]];
      double* column = inverse_[c].data();
      combine_rows(
          c, 0, padded(c + 1), [&](int i) { return rows_[i][columns_[c]]; },
          [&](int i) { return inverse_[i].data(); },
          [&](int q, Vec x) { store(column + q, x * (-1 / pivot)); });
      column[c] = 1 / pivot;
    }
  }

  const LeastSquaresSpace& space_;
  std::vector<int> columns_, listed_;
  std::vector<std::vector<double>> rows_;  // by the triangle's columns
  std::vector<Buffer<double>> inverse_;    // the columns of T, padded with zeros
  int inverted_ = 0;
  Buffer<double> work_;
};

LEAPWISE_END_SIMD
