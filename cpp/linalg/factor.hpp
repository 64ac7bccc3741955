// Householder QR of chosen columns of the triangle, which decides their rank.
#pragma once

#include <span>
#include <vector>

#include "linalg/triangle.hpp"
#include "runtime/buffer.hpp"
#include "runtime/target.hpp"

namespace leapwise {

class Factor {
 public:
  explicit Factor(Target target) : target_(target) {}

  // Copies the given columns and then the response. Positions below count within this list.
  void load(const Triangle& triangle, std::span<const int> columns);
  // Eliminates the column at `position` from those after it, unless it depends on the columns
  // eliminated so far. Positions must ascend.
  bool eliminate(int position);
  bool depends(int position) const;

  int rank() const { return static_cast<int>(pivots_.size()); }
  const std::vector<int>& pivots() const { return pivots_; }
  int rows() const { return rows_; }
  int stride() const { return stride_; }
  // The first rank() entries are coordinates in the span, the rest the residual.
  const double* column(int position) const {
    return work_.data() + std::size_t(position) * stride_;
  }
  double residual_squares(int position) const;
  // The coefficients of a column on the first `count` pivots.
  void solve(int position, int count, double* coef) const;

 private:
  Target target_;
  int rows_ = 0, stride_ = 0, count_ = 0;
  int filled_ = 0;  // the rows that reflections have touched
  Buffer<double> work_;
  std::vector<int> heights_, pivots_;
};

}  // namespace leapwise
