#include "stepwise/f_test.hpp"

#include <cmath>
#include <limits>
#include <numbers>

namespace leapwise {

// Stirling's series, after the recurrence has raised x to where four of its terms are enough.
double log_gamma(double x) {
  double shift = 1;
  for (; x < 20; ++x) shift *= x;
  const double y = 1 / (x * x);
  const double series = (1.0 / 12 - y * (1.0 / 360 - y * (1.0 / 1260 - y / 1680))) / x;
  return (x - 0.5) * std::log(x) - x + std::log(2 * std::numbers::pi) / 2 + series -
         std::log(shift);
}

namespace {

// The log of the regularised incomplete beta function at x = 1 - y, from its continued fraction
// by Lentz's method. It converges quickly for x < (a + 1) / (a + b + 2).
double log_incomplete_beta(double x, double y, double a, double b) {
  constexpr int most_steps = 20'000;
  constexpr double precision = 1e-15;
  const auto nonzero = [](double v) { return v == 0 ? 1e-300 : v; };
  double fraction = 1, c = 1, d = 0;
  for (int step = 1; step < most_steps; ++step) {
    const double m = step / 2;
    const double top = step % 2 ? -(a + m) * (a + b + m) : m * (b - m);
    const double term = top * x / ((a + step - 1) * (a + step));
    d = 1 / nonzero(1 + term * d);
    c = nonzero(1 + term / c);
    fraction *= c * d;
    if (step % 2 && std::abs(c * d - 1) < precision) break;
  }
  return a * std::log(x) + b * std::log(y) + log_gamma(a + b) - log_gamma(a) - log_gamma(b) -
         std::log(a * fraction);
}

}  // namespace

double FTest::f() const {
  if (df < 1 || residual_df <= 0 || rss_small <= rss_large) return 0;
  if (rss_large == 0) return std::numeric_limits<double>::infinity();
  return (rss_small - rss_large) / df / (rss_large / residual_df);
}

// Under the smaller model, rss_large / rss_small is Beta(residual_df / 2, df / 2).
double FTest::log_p() const {
  if (f() == 0) return 0;
  if (rss_large == 0) return -std::numeric_limits<double>::infinity();
  const double x = rss_large / rss_small, y = (rss_small - rss_large) / rss_small;
  const double a = residual_df / 2, b = df / 2.0;
  if (x < (a + 1) / (a + b + 2)) return log_incomplete_beta(x, y, a, b);
  return std::log1p(-std::exp(log_incomplete_beta(y, x, b, a)));
}

}  // namespace leapwise
