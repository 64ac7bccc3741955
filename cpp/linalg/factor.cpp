#include "linalg/factor.hpp"

#include <algorithm>

#include "linalg/householder.hpp"

namespace leapwise {

void Factor::load(const Triangle& triangle, std::span<const int> columns) {
  rows_ = triangle.rows;
  stride_ = padded(rows_);
  count_ = static_cast<int>(columns.size()) + 1;
  filled_ = 0;
  pivots_.clear();
  heights_.resize(count_);
  work_.assign(std::size_t(count_ + 1) * stride_, 0.0);  // the extra column is the reflector
  for (int i = 0; i < count_; ++i) {
    const int j = i + 1 < count_ ? columns[i] : triangle.p;
    heights_[i] = triangle.height(j);
    std::copy_n(triangle.column(j), heights_[i], work_.data() + std::size_t(i) * stride_);
  }
}

bool Factor::eliminate(int position) {
  filled_ = std::max(filled_, heights_[position]);
  const auto reflects = [&](double tolerance) {
    return LEAPWISE_DISPATCH(target_, reflect)(work_.data() + std::size_t(position) * stride_,
                                               stride_, count_ - position, rank(), filled_,
                                               tolerance);
  };
  if (!reflects(doubtful_residual) && (depends(position) || !reflects(0))) return false;
  pivots_.push_back(position);
  return true;
}

bool Factor::depends(int position) const {
  const double squares = residual_squares(position);
  if (squares > doubtful_residual * doubtful_residual) return false;
  if (squares <= rank_squares) return true;
  std::vector<double> coef(rank());
  solve(position, rank(), coef.data());
  return is_rounding(squares, coef);
}

double Factor::residual_squares(int position) const {
  const double* x = column(position);
  double total = 0;
  for (int i = rank(); i < rows_; ++i) total += x[i] * x[i];
  return total;
}

void Factor::solve(int position, int count, double* coef) const {
  std::copy_n(column(position), count, coef);
  LEAPWISE_DISPATCH(target_, back_substitute)(work_.data(), stride_, pivots_.data(), count, coef);
}

}  // namespace leapwise
