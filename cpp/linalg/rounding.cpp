#include "linalg/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/factor.hpp"
#include "linalg/products.hpp"

namespace leapwise {
namespace {

// A longer residual is real, whatever the offsets: it would be too much to move a column by.
constexpr double longest_blur = 1e-3;
// A shorter one stays under the rank tolerance in other orders of the columns too.
constexpr double shortest_blur = rank_tolerance / 100;

class Sharpener {
 public:
  Sharpener(const Standardized& out, double* r, Runtime& runtime)
      : triangle_(out.triangle),
        r_(r),
        width_(triangle_.p + 1),
        runtime_(runtime),
        factor_(runtime.target),
        noise_(width_),
        coef_(width_),
        order_(width_) {
    const double root = std::sqrt(out.totals.weight_sum);
    // The first part allows for the rounding of the factorisation itself.
    for (int j = 0; j < width_; ++j)
      noise_[j] = value_rounding * std::hypot(4.0, root * out.mean[j].value() / out.scale[j]);
    std::iota(order_.begin(), order_.end(), 0);
  }

  bool finds_blur() {
    bool found = false;
    sweep(shortest_blur, [&](int, double, double) { found = true; });
    return found;
  }

  // The noisiest column of a dependency gives way, and the response always does.
  void sharpen() {
    std::stable_sort(order_.begin(), order_.end() - 1,
                     [&](int a, int b) { return noise_[a] < noise_[b]; });
    std::vector<int> rebuilt;
    sweep(-1, [&](int at, double length, double doubt) {
      const double negligible = std::min(doubt, 100 * length);
      const auto copied = [&](int twin) { return copy_twin(twin, order_[at], 2 * negligible); };
      if (std::ranges::any_of(rebuilt, copied)) return;
      rebuild(at, negligible);
      rebuilt.push_back(order_[at]);
    });
    triangle_.upper = false;
    std::iota(order_.begin(), order_.end(), 0);
    sweep(rank_tolerance, [](int, double, double) {});
    write_triangle();
  }

 private:
  double* column(int j) const { return r_ + std::size_t(j) * width_; }

  // Factors the columns in order. One whose residual is longer than `least`, and yet within the
  // rounding of the combination that leaves it, goes to `blurred` instead.
  template <class Visit>
  void sweep(double least, Visit blurred) {
    factor_.load(triangle_, std::span(order_).first(width_ - 1));
    for (int at = 0; at < width_; ++at) {
      if (width_ > long_width) throw_if_stopped(runtime_);
      const double length = std::sqrt(factor_.residual_squares(at));
      const double doubt = length > least && length < longest_blur ? doubt_of(at) : -1;
      if (length <= doubt)
        blurred(at, length, doubt);
      else
        factor_.eliminate(at);
    }
  }

  double doubt_of(int at) {
    factor_.solve(at, factor_.rank(), coef_.data());
    double squares = std::pow(noise_[order_[at]], 2);
    for (int i = 0; i < factor_.rank(); ++i)
      squares += std::pow(coef_[i] * noise_[order_[factor_.pivots()[i]]], 2);
    return std::sqrt(squares);
  }

  // Twins that were rebuilt apart would get slightly different coefficients, and be twins no more.
  bool copy_twin(int twin, int j, double negligible) {
    const double* from = column(twin);
    double* to = column(j);
    const double sign = std::copysign(1.0, std::inner_product(to, to + width_, from, 0.0));
    double squares = 0;
    for (int k = 0; k < width_; ++k) squares += std::pow(to[k] - sign * from[k], 2);
    if (squares > negligible * negligible) return false;
    for (int k = 0; k < width_; ++k) to[k] = sign * from[k];
    return true;
  }

  // Back substitution that skips coordinates within the noise. A stray coefficient would hide the
  // dependency from a model that lacks its column.
  void rebuild(int at, double negligible) {
    std::copy_n(factor_.column(at), factor_.rank(), coef_.begin());
    double* sum = column(order_[at]);
    std::fill_n(sum, width_, 0.0);
    for (int i = factor_.rank() - 1; i >= 0; --i) {
      if (std::abs(coef_[i]) <= negligible) continue;
      const int pivot = factor_.pivots()[i];
      const double *u = factor_.column(pivot), *partner = column(order_[pivot]);
      const double multiple = coef_[i] / u[i];
      for (int k = 0; k < i; ++k) coef_[k] -= multiple * u[k];
      for (int k = 0; k < width_; ++k) sum[k] += multiple * partner[k];
    }
  }

  // In echelon form, so that the fit of all columns needs no reflection that could blur them again.
  // The residual of the response keeps the last row.
  void write_triangle() {
    const std::vector<int>& pivots = factor_.pivots();
    for (int j = 0; j < width_; ++j) {
      const double* x = factor_.column(j);
      const int count = static_cast<int>(std::ranges::upper_bound(pivots, j) - pivots.begin());
      const double length = std::sqrt(std::inner_product(x, x + count, x, 0.0));
      std::fill_n(column(j), width_, 0.0);
      for (int i = 0; i < count && length > 0; ++i) {
        const int row = pivots[i] == width_ - 1 ? pivots[i] : i;
        column(j)[row] = x[i] / std::copysign(length, factor_.column(pivots[i])[i]);
      }
    }
  }

  Triangle triangle_;
  double* const r_;
  const int width_;
  Runtime& runtime_;
  Factor factor_;
  std::vector<double> noise_, coef_;
  std::vector<int> order_;
};

}  // namespace

void sharpen_dependencies(const Standardized& out, double* r, Runtime& runtime) {
  // After a dependent column the diagonal understates a residual a little, hence the margin.
  bool suspect = false;
  for (int j = 0; j <= out.triangle.p; ++j) {
    const double diagonal = out.triangle.column(j)[j];
    suspect |= diagonal > shortest_blur / 10 && diagonal < longest_blur;
  }
  if (!suspect) return;
  Sharpener sharpener(out, r, runtime);
  if (sharpener.finds_blur()) sharpener.sharpen();
}

}  // namespace leapwise
