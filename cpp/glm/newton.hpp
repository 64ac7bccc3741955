// The fit of one model by Newton's method. Every reported deviance and coefficient rests on it.
//
// Under separation the deviance has an infimum that no coefficients reach. Each step then takes
// about the same share of what is left, so the same iteration ends as near the infimum as any other
// fit does to its minimum, with coefficients that are large but finite.
#pragma once

#include <optional>
#include <vector>

#include "glm/pivots.hpp"
#include "search/contender.hpp"

namespace leapwise::glm {

// What a summary needs beside the fit, in the order and the units of its coefficients.
struct Inference {
  std::vector<double> covariance;  // under separation, a generalised inverse
  double pearson = 0;
  // Each changes the fit of no row but the separated ones. A coefficient has no finite estimate if
  // it is not 0 in one of them.
  std::vector<std::vector<double>> free_directions;
};

// Keeps its workspace between fits, so each thread needs its own.
class Newton {
 public:
  Newton(const Sample& given, Spend spend, Runtime* team = nullptr);

  const Sample& sample;
  Pass pass;
  Fitter ranks;  // the least-squares fit, for the rank rule

  // The coefficients are those of the sample's columns, with the intercept's first. They depend on
  // the subset alone.
  Contender fit(Subset subset) { return fit(ranks.fit(std::move(subset))); }
  Contender fit(const Fit& least_squares) { return fit(least_squares, {}); }
  // Starts from the guess, if a few plain steps lead from there to the fit. The last digits, and
  // under separation the coefficients, then depend on it.
  Contender fit(const Fit& least_squares, std::span<const double> guess);
  double null_loss();  // at null_coef()
  // For a model as fit() gave it.
  Inference infer(const Contender& model);

  // The intercept's column, if there is one, and these.
  std::vector<int> with_intercept(std::span<const int> columns) const;
  // The coefficients of so many columns, the intercept's included, that fit none but it.
  std::vector<double> null_coef(int columns) const;

 private:
  void start(const Fit& least_squares);
  // Both return the deviance at the end.
  double descend();
  std::optional<double> descend_from(std::span<const double> guess);
  void evaluate(const std::vector<double>& coef, bool for_inference = false,
                bool omits_dead = false);
  // Factors the last Hessian, in a basis where that is accurate.
  void factor(bool for_inference = false, bool omits_dead = false);
  void turn_basis();
  double find_step();
  bool take_damped_step();
  bool take_step(double fall);
  double take_last_step(double fall);
  bool is_sloping() const;
  double trace() const;
  double tolerance() const;
  double rounding() const;

  std::vector<int> columns_;
  std::vector<double> coef_, trial_, step_, least_;
  // Empty, or the combinations of columns along which the derivatives are taken.
  Buffer<double> basis_;
  Sums sums_;
  Pivots pivots_;
  double dead_below_ = 0, null_loss_ = -1;
};

// The share of its first trial that a step should take, where it predicts this fall from this loss.
// No deviance is negative, so a step that promises more than all of it is too long.
inline double first_share(double fall, double loss) {
  return fall > 2 * loss ? 2 * loss / fall : 1;
}

}  // namespace leapwise::glm
