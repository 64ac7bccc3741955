#include "glm/newton.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "glm/family.hpp"

namespace leapwise::glm {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
// The iteration ends when a step would gain less than this share of the deviance.
constexpr double converged_share = 1e-13;
// Deviances that differ by less than this share are tied.
constexpr double tied_share = 1e-11;
// A row is dead (see pass.hpp), and so may be separated, within this multiple of the tolerance.
constexpr double dead_tolerances = 1e3;
// A Hessian has half the digits of its columns. Below the first share a pivot is too inexact to
// use, and the basis is turned. Below the second it is too inexact even for that.
constexpr double accurate_share = 1e-7, usable_share = 1e-13;
constexpr int most_turns = 4;
// A direction's entry is real from this share of its largest on.
constexpr double real_entry = 1e-7;
// Separation takes some 40 steps, and a start whose means are e^300 times too large takes 300.
constexpr int most_steps = 1000, most_halvings = 60, most_steps_from_guess = 8;
// The shares of its trace that a damped step adds to the Hessian's diagonal. The first holds back
// only directions whose gradient is rounding, so that separated rows still reach their limit.
constexpr double dampings[] = {1e-14, 1e-8};
// A last step is short if its squares are below this share of those of the coefficients.
constexpr double short_step_share = 1e-6;
// Where the null model's log odds are further from 0 than this, least squares is a poor start.
constexpr double most_link_for_least_squares = 2;

double squares_of(std::span<const double> x) {
  return std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
}

}  // namespace

Newton::Newton(const Sample& given, Spend spend, Runtime* team)
    : sample(given),
      pass(given, std::move(spend), team),
      ranks(given.problem.base.triangle, given.problem.terms(), given.target) {}

std::vector<int> Newton::with_intercept(std::span<const int> columns) const {
  std::vector<int> all(sample.has_intercept(), sample.problem.p());
  all.insert(all.end(), columns.begin(), columns.end());
  return all;
}

std::vector<double> Newton::null_coef(int columns) const {
  std::vector<double> coef(columns);
  if (sample.has_intercept()) coef[0] = sample.null_link;
  return coef;
}

double Newton::null_loss() {
  if (null_loss_ >= 0) return null_loss_;
  const std::vector<int> columns = with_intercept({});
  Sums sums;
  pass.run({columns, &sample.null_link}, sums);
  return null_loss_ = sums.loss;
}

Contender Newton::fit(const Fit& least_squares, std::span<const double> guess) {
  columns_ = with_intercept(least_squares.columns);
  std::optional<double> reached = descend_from(guess);
  if (!reached) start(least_squares);
  double loss = reached ? *reached : descend();
  if (!std::isfinite(loss)) throw std::domain_error("the deviance is too large to compute with");
  const double least = sample.least_loss();
  double error = tied_share * loss + least / 8 + rounding();
  if (loss <= least) loss = least, error = least / 8;
  const bool is_imprecise = loss > least && rounding() > visible_share * (loss + sample.unit);
  return {least_squares.terms,
          least_squares.columns,
          coef_,
          loss,
          error,
          is_imprecise ? std::max(loss - error, least) : loss};
}

double Newton::descend() {
  for (int steps = 0; steps < most_steps; ++steps) {
    factor();
    const double fall = find_step();
    const bool is_small = fall <= tolerance();
    if (!is_small && take_step(fall)) continue;
    if (is_small && !is_sloping()) return take_last_step(fall);
    // A step along a direction that is all but flat can be too long for any share of it to gain.
    basis_.clear();
    evaluate(coef_);
    const bool is_stuck = is_sloping();
    if (take_damped_step()) continue;
    if (is_stuck) break;
    return sums_.loss;
  }
  throw std::domain_error(sample.problem.offset
                              ? "a fit did not converge: is the offset on the scale of the link?"
                              : "the fit of a model did not converge");
}

// A guess is given up at the first sign of trouble, as a far one can hide rows from the Hessian.
std::optional<double> Newton::descend_from(std::span<const double> guess) {
  if (guess.empty() || guess.size() != columns_.size()) return std::nullopt;
  basis_.clear();
  coef_.assign(guess.begin(), guess.end());
  double last_loss = null_loss();
  for (int steps = 0; steps < most_steps_from_guess; ++steps) {
    evaluate(coef_);
    if (!(sums_.loss <= last_loss + tolerance())) break;
    if (!(rounding() - sample.rounding <= tied_share * (sums_.loss + sample.unit))) break;
    LEAPWISE_DISPATCH(sample.target, factor_hessian)(sums_, usable_share, nullptr, pivots_);
    if (pivots_.skipped > 0 || pivots_.least_share <= accurate_share) break;
    const double fall = find_step();
    if (fall <= tolerance()) return take_last_step(fall);
    last_loss = sums_.loss;
    for (std::size_t j = 0; j < coef_.size(); ++j) coef_[j] += step_[j];
  }
  return std::nullopt;
}

// So short a step needs no check, and it squares the error of the coefficients. One that is long
// despite its small gain runs along a separating direction, and is not needed.
double Newton::take_last_step(double fall) {
  if (squares_of(step_) < short_step_share * (1 + squares_of(coef_)))
    for (std::size_t j = 0; j < coef_.size(); ++j) coef_[j] += step_[j];
  return sums_.loss - fall;
}

double Newton::trace() const {
  double total = 0;
  for (int j = 0; j < sums_.k; ++j) total += sums_.hessian[std::size_t(j) * sums_.stride + j];
  return total;
}

// Rows that are fitted very badly, as under a wild offset, pull on the coefficients but add nothing
// to the Hessian. The gradient is then larger than the Newton step's small gain could explain.
bool Newton::is_sloping() const {
  constexpr double margin = 1e4;
  return squares_of(sums_.gradient) > margin * (tolerance() + rounding()) * (trace() + sample.unit);
}

// Levenberg's step, which moves in every direction.
bool Newton::take_damped_step() {
  for (const double damping : dampings) {
    const double ridge = damping * (trace() + std::sqrt(squares_of(sums_.gradient)));
    for (int j = 0; j < sums_.k; ++j) sums_.hessian[std::size_t(j) * sums_.stride + j] += ridge;
    LEAPWISE_DISPATCH(sample.target, factor_hessian)(sums_, 0, nullptr, pivots_);
    const double fall = find_step();
    if (fall > tolerance() + rounding() && take_step(fall)) return true;
  }
  return false;
}

// Where all the rows have one mean, the first step from the null model is the least-squares fit.
void Newton::start(const Fit& least_squares) {
  const Problem& problem = sample.problem;
  const int k = static_cast<int>(columns_.size());
  basis_.clear();
  coef_ = null_coef(k);
  if (problem.family == Family::binomial && sample.has_intercept() && !problem.trials &&
      !problem.offset && std::abs(sample.null_link) < most_link_for_least_squares) {
    const double scale = problem.scale[problem.p()] / std::sqrt(sample.total_weight) /
                         baseline::Binomial::variance(sample.mean_response);
    for (int j = 1; j < k; ++j) coef_[j] = least_squares.coef[j - 1] * scale;
  }
  evaluate(coef_);
}

void Newton::evaluate(const std::vector<double>& coef, bool for_inference, bool omits_dead) {
  pass.run({.columns = columns_,
            .coef = coef.data(),
            .dead_below = for_inference ? dead_below_ : 0,
            .omits_dead = omits_dead,
            .wants_pearson = for_inference,
            .basis = basis_.empty() ? nullptr : basis_.data()},
           sums_);
}

// In a turned basis, a column that the rank rule would call rounding on the rows that still have
// weight is skipped.
void Newton::factor(bool for_inference, bool omits_dead) {
  const int k = sums_.k;
  for (int turns = 0;; ++turns) {
    double typical = 0;
    if (!basis_.empty()) typical = sums_.hessian[0];
    least_.assign(k, 0);
    for (int j = 1; j < k && typical > 0; ++j)
      least_[j] = (omits_dead ? rank_squares : 1e-4 * rank_squares) * typical *
                  squares_of({&basis_[std::size_t(j) * sums_.stride], std::size_t(j + 1)});
    LEAPWISE_DISPATCH(sample.target, factor_hessian)(sums_, usable_share, least_.data(), pivots_);
    if (pivots_.least_share > accurate_share || turns == most_turns) return;
    turn_basis();
    evaluate(coef_, for_inference, omits_dead);
  }
}

// Makes the basis orthogonal in the last Hessian, so that the next Hessian is nearly diagonal.
void Newton::turn_basis() {
  if (basis_.empty()) {
    basis_.assign(sums_.hessian.size(), 0.0);
    for (int j = 0; j < sums_.k; ++j) basis_[std::size_t(j) * sums_.stride + j] = 1;
  }
  LEAPWISE_DISPATCH(sample.target, orthogonalise)(pivots_, basis_.data());
}

double Newton::find_step() {
  const int k = sums_.k;
  step_.resize(k);
  const auto solve = LEAPWISE_DISPATCH(sample.target, newton_step);
  double fall = solve(pivots_, sums_.gradient.data(), step_.data());
  if (basis_.empty()) return fall;
  trial_.assign(k, 0.0);
  for (int j = 0; j < k; ++j)
    for (int i = 0; i <= j; ++i) trial_[i] += step_[j] * basis_[std::size_t(j) * sums_.stride + i];
  step_.swap(trial_);
  return fall;
}

// False if no part of the step gains more than rounding could.
bool Newton::take_step(double fall) {
  const double loss = sums_.loss, enough = tolerance();
  const double slack = rounding() + 64 * epsilon * loss;
  trial_.resize(coef_.size());
  double share = first_share(fall, loss);
  for (int halvings = 0; halvings < most_halvings; ++halvings, share /= 2) {
    for (std::size_t j = 0; j < coef_.size(); ++j) trial_[j] = coef_[j] + share * step_[j];
    evaluate(trial_);
    if (sums_.loss < loss || (halvings == 0 && fall <= slack && sums_.loss <= loss + slack)) {
      coef_.swap(trial_);
      return sums_.loss < loss || fall > slack;
    }
    if (share * fall < enough) break;
  }
  evaluate(coef_);
  return false;
}

double Newton::tolerance() const {
  return converged_share * (sums_.loss + 10 * sample.unit) + sample.rounding / 64;
}

// Rounding moves each linear predictor by about epsilon times the length of the coefficients.
double Newton::rounding() const {
  return sample.rounding + 32 * epsilon * std::sqrt(squares_of(coef_) * sums_.residual_squares);
}

// The rows that are fitted all but perfectly are separated if the others leave some direction free.
Inference Newton::infer(const Contender& model) {
  if (with_intercept(model.columns) != columns_) basis_.clear();
  columns_ = with_intercept(model.columns);
  coef_ = model.coef;
  sums_.loss = model.loss;
  dead_below_ = dead_tolerances * tolerance();
  const int k = static_cast<int>(columns_.size());
  Inference result;
  evaluate(coef_, true, true);
  result.pearson = sums_.pearson;
  factor(true, true);
  const bool is_separated = sums_.dead_rows > 0 && pivots_.skipped > 0;
  if (pivots_.skipped > 0 && !is_separated) {
    evaluate(coef_, true);
    factor(true);
  }
  turn_basis();
  const std::size_t stride = sums_.stride;
  Buffer<double> inverse(sums_.hessian.size());
  LEAPWISE_DISPATCH(sample.target, invert_hessian)(pivots_, basis_.data(), inverse.data());
  for (int j = 0; j < k; ++j) {
    const double *row = &inverse[j * stride], *direction = &basis_[j * stride];
    result.covariance.insert(result.covariance.end(), row, row + k);
    if (!is_separated || pivots_.pivot[j] > 0) continue;
    std::vector<double>& free = result.free_directions.emplace_back(direction, direction + k);
    const double length = std::sqrt(squares_of(free));
    for (double& entry : free) entry = std::abs(entry) > real_entry * length ? entry / length : 0;
  }
  return result;
}

}  // namespace leapwise::glm
