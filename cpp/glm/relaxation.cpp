#include "glm/relaxation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "glm/tuning.hpp"

namespace leapwise::glm {
namespace {

// A pivot below this share of its diagonal entry has too few digits to use.
constexpr double skipped_share = 1e-11;
// What rounding does to a sum of products, as a share of the product of their lengths.
constexpr double sum_rounding = 4e-15;
// Rounding leaves the diagonal of an inverse too small by less than this factor.
constexpr double inverse_margin = 2;
// The share of a divergence that summing it in single precision may lose.
constexpr double single_sum_error = 2e-5;

}  // namespace

int Relaxation::position_of(int column) const {
  const std::vector<int>& columns = expansion->columns;
  const bool has_intercept = columns.size() > 1 && columns[0] > columns[1];
  return int(std::lower_bound(columns.begin() + has_intercept, columns.end(), column) -
             columns.begin());
}

bool Relaxation::is_inherited() const { return std::ranges::find(roles, dropped) != roles.end(); }

Point Relaxation::end() const {
  Point point;
  point.columns.reserve(roles.size());
  point.coef.reserve(roles.size());
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] == dropped) continue;
    point.columns.push_back(expansion->columns[i]);
    point.coef.push_back(expansion->coef[i] + step[i]);
  }
  return point;
}

// Wald's statistic, by elimination within the columns' block of the inverse.
double Relaxation::cost_of(std::span<const int> columns) const {
  const std::size_t stride = expansion->sums.stride;
  const auto coef = [&](int i) { return expansion->coef[i] + step[i]; };
  const double unseen = expansion->sums.dead_rows > 0 ? infinity : 0;
  if (columns.size() == 1) {
    const int i = position_of(columns[0]);
    return roles[i] == free ? coef(i) * coef(i) / inverse[i * stride + i] : unseen;
  }
  std::vector<int> positions;
  for (int j : columns)
    if (const int i = position_of(j); roles[i] == free) positions.push_back(i);
  const std::size_t width = positions.size();
  std::vector<double> block;
  for (int i : positions) {
    for (int other : positions) block.push_back(inverse[i * stride + other]);
    block.push_back(coef(i));
  }
  double cost = width < columns.size() ? unseen : 0;
  for (std::size_t a = 0; a < width; ++a) {
    const double* row = &block[a * (width + 1)];
    if (!(row[a] > 0)) continue;
    cost += row[width] * row[width] / row[a];
    for (std::size_t b = a + 1; b < width; ++b)
      for (std::size_t c = b; c <= width; ++c)
        block[b * (width + 1) + c] -= row[b] / row[a] * row[c];
  }
  return cost;
}

// The drift over the rows' weight is the mean square of the changes in the linear predictors.
bool Relaxation::has_drifted(double mean_square) const {
  return drift > 0 && drift > mean_square * expansion->sums.hessian[0];
}

Relaxer::Relaxer(Newton& newton, bool is_sound)
    : newton_(newton), sample_(newton.sample), is_sound_(is_sound), moves_(sample_.height) {
  if (sample_.problem.family != Family::binomial) return;
  double least_weight = infinity;
  for (std::int64_t i = 0; i < sample_.count; ++i)
    least_weight = sample_.anchor[i] == 0 ? std::min(least_weight, sample_.weight[i]) : 0;
  separated_below_ = 2 * std::numbers::ln2 * least_weight;
}

std::shared_ptr<Expansion> Relaxer::spare_expansion() {
  for (const std::shared_ptr<Expansion>& each : expansions_)
    if (each.use_count() == 1) return each;
  const auto& made = expansions_.emplace_back(std::make_shared<Expansion>());
  made->weights.resize(sample_.height);
  made->tilts.resize(sample_.height);
  return made;
}

std::shared_ptr<Expansion> Relaxer::expansion_at(const Point& point, double dead_loss) {
  std::shared_ptr<Expansion> expansion = spare_expansion();
  newton_.pass.run({.columns = point.columns,
                    .coef = point.coef.data(),
                    .dead_below = dead_loss / double(sample_.count),
                    .omits_dead = true,
                    .weights = expansion->weights.data(),
                    .tilts = expansion->tilts.data()},
                   expansion->sums);
  static_cast<Point&>(*expansion) = point;
  return expansion;
}

void Relaxer::refine(Relaxation& relaxation, double target) {
  expand(relaxation, relaxation.end(), target);
}

void Relaxer::survey(Relaxation& relaxation, const Point& point, std::span<const int> further) {
  Point all;
  std::vector<double> least_pivots;
  const auto add = [&](int column, double coef, double least_pivot) {
    all.columns.push_back(column), all.coef.push_back(coef), least_pivots.push_back(least_pivot);
  };
  auto next = further.begin();
  for (std::size_t i = 0; i < point.columns.size(); ++i) {
    if (i > 0 || !sample_.has_intercept())
      while (next != further.end() && *next < point.columns[i]) add(*next++, 0, infinity);
    add(point.columns[i], point.coef[i], 0);
  }
  while (next != further.end()) add(*next++, 0, infinity);
  adopt(relaxation, expansion_at(all, tuning::dead_share * sample_.unit), least_pivots.data());
  for (std::size_t i = 0; i < all.columns.size(); ++i)
    if (least_pivots[i] > 0) relaxation.roles[i] = Relaxation::dropped;
  relaxation.bound = sample_.least_loss();
}

// A point that is worse than the last, which at first is the null model, is moved back: at least
// halfway, and more the worse it is.
void Relaxer::expand(Relaxation& relaxation, Point point, double target) {
  std::vector<double>& coef = point.coef;
  const int k = static_cast<int>(coef.size());
  std::vector<double> last = newton_.null_coef(k);
  double last_loss = newton_.null_loss();
  const double dead_loss = std::min(tuning::dead_loss * sample_.unit,
                                    tuning::dead_share * std::max(target, sample_.unit));
  bool is_first = true;
  for (int steps = 1;; ++steps) {
    std::shared_ptr<Expansion> expansion = expansion_at(point, dead_loss);
    const double loss = expansion->sums.loss;
    const bool is_last = steps >= tuning::most_steps;
    if (!(loss <= last_loss + dead_loss) && !is_last) {
      constexpr double least_share_of_step = 0.1;
      const double least = is_first ? 0 : least_share_of_step;
      const double share = loss < infinity ? last_loss / loss / 2 : 0;
      for (int i = 0; i < k; ++i)
        coef[i] =
            last[i] + (std::isfinite(coef[i]) ? std::max(share, least) * (coef[i] - last[i]) : 0);
      continue;
    }
    const double fall = adopt(relaxation, std::move(expansion));
    if (loss < separated_below_) relaxation.predicted = 0, relaxation.is_settled = true;
    if (relaxation.predicted > target) {
      newton_.pass.spend(prove(relaxation, target));
      if (relaxation.bound > target) return;
      relaxation.is_settled = is_last || fall < dead_loss / double(sample_.count);
    } else if (fall < tuning::rough_fall * std::max(sample_.unit, target - relaxation.predicted) &&
               !relaxation.has_drifted(tuning::rough_drift)) {
      return;
    }
    if (relaxation.is_settled || is_last) return void(relaxation.drift = 0);
    is_first = false;
    last = coef;
    last_loss = loss;
    for (int i = 0; i < k; ++i) coef[i] += first_share(fall, loss) * relaxation.step[i];
  }
}

// Returns the fall in deviance that the step predicts.
double Relaxer::adopt(Relaxation& relaxation, std::shared_ptr<Expansion> expansion,
                      const double* least_pivots) {
  Sums& sums = expansion->sums;
  const int k = sums.k;
  const std::size_t stride = sums.stride;
  expansion->lengths.resize(k);
  rows_.assign(stride * k, 0.0);
  relaxation.roles.resize(k);
  for (int i = 0; i < k; ++i) {
    double* row = &sums.hessian[i * stride];
    for (int j = 0; j < i; ++j) row[j] = sums.hessian[j * stride + i];
    expansion->lengths[i] = std::sqrt(row[i]);
    rows_[i * stride + i] = 1;
  }
  const Target target = sample_.target;
  LEAPWISE_DISPATCH(target, factor_hessian)(sums, skipped_share, least_pivots, pivots_);
  LEAPWISE_DISPATCH(target, orthogonalise)(pivots_, rows_.data());
  relaxation.inverse.resize(stride * k);
  LEAPWISE_DISPATCH(target, invert_hessian)(pivots_, rows_.data(), relaxation.inverse.data());
  relaxation.step.assign(stride, 0.0);
  const double fall =
      LEAPWISE_DISPATCH(target, newton_step)(pivots_, sums.gradient.data(), relaxation.step.data());
  for (int i = 0; i < k; ++i)
    relaxation.roles[i] = pivots_.pivot[i] > 0 ? Relaxation::free : Relaxation::skipped;
  relaxation.predicted = sums.loss - sums.dead_loss - fall;
  relaxation.drift = fall;
  relaxation.is_tried = relaxation.is_settled = relaxation.has_grown = false;
  relaxation.hidden = 0;
  relaxation.costs.clear();
  expansion->step = relaxation.step;
  expansion->predicted = relaxation.predicted;
  relaxation.expansion = std::move(expansion);
  return fall;
}

void Relaxer::drop(Relaxation& relaxation, int column) {
  const Expansion& expansion = *relaxation.expansion;
  const int i = relaxation.position_of(column), k = expansion.sums.k;
  const std::size_t stride = expansion.sums.stride;
  const double coef = expansion.coef[i] + relaxation.step[i];
  const double variance = relaxation.inverse[i * stride + i];
  if (relaxation.roles[i] == Relaxation::free && variance > 0) {
    LEAPWISE_DISPATCH(sample_.target, sweep_out)
    (relaxation.inverse.data(), k, int(stride), i, -coef / variance, relaxation.step.data());
    relaxation.predicted += coef * coef / variance;
    relaxation.drift += coef * coef / variance;
  } else {
    // The free columns take over its part in the rows that count, but not in the dead ones.
    change_.resize(stride);
    LEAPWISE_DISPATCH(sample_.target, multiply_symmetric)
    (relaxation.inverse.data(), k, int(stride), &expansion.sums.hessian[i * stride],
     change_.data());
    for (int j = 0; j < k; ++j) relaxation.step[j] += coef * change_[j];
    if (expansion.sums.dead_rows > 0) relaxation.drift = infinity;
  }
  relaxation.step[i] = -expansion.coef[i];
  relaxation.roles[i] = Relaxation::dropped;
  relaxation.costs.clear();
  relaxation.is_tried = relaxation.is_settled = false;
}

// It borders the inverse with the part of the column that the free ones do not span.
void Relaxer::enter(Relaxation& relaxation, int column) {
  const Sums& sums = relaxation.expansion->sums;
  const int i = relaxation.position_of(column), k = sums.k;
  const double* row = &sums.hessian[std::size_t(i) * sums.stride];
  change_.resize(sums.stride);
  LEAPWISE_DISPATCH(sample_.target, multiply_symmetric)
  (relaxation.inverse.data(), k, sums.stride, row, change_.data());
  change_[i] = -1;
  double pivot = 0, slope = sums.gradient[i];
  for (int j = 0; j < k; ++j) pivot -= row[j] * change_[j], slope -= row[j] * relaxation.step[j];
  relaxation.bound = sample_.least_loss();
  relaxation.is_tried = relaxation.is_settled = false;
  relaxation.has_grown = true;
  relaxation.roles[i] = pivot > skipped_share * row[i] ? Relaxation::free : Relaxation::skipped;
  if (relaxation.roles[i] == Relaxation::skipped) return;
  LEAPWISE_DISPATCH(sample_.target, add_outer_product)
  (relaxation.inverse.data(), k, sums.stride, change_.data(), 1 / pivot);
  for (int j = 0; j < k; ++j) relaxation.step[j] -= slope / pivot * change_[j];
  relaxation.predicted -= slope * slope / pivot;
  relaxation.drift += slope * slope / pivot;
}

bool Relaxer::exceeds(Relaxation& relaxation, double target) {
  if (relaxation.bound > target) return true;
  const bool seems_to = relaxation.predicted > target;
  if (seems_to && !relaxation.is_tried) newton_.pass.spend(prove(relaxation, target));
  if (relaxation.bound <= target && !relaxation.is_settled &&
      (seems_to || relaxation.has_drifted()))
    refine(relaxation, target);
  return relaxation.bound > target;
}

// The expansion's own step also gives means with the right products. A share t of the way from
// there, the quadratic has risen by 1 - (1 - t)² of its whole rise.
void Relaxer::aim(const Relaxation& relaxation, double target) {
  const Expansion& expansion = *relaxation.expansion;
  step_ = relaxation.step;
  const double rise = relaxation.predicted - expansion.predicted;
  const double wanted = tuning::overshoot * std::max(target - expansion.predicted, 0.0) +
                        sample_.unit + std::abs(expansion.sums.loss - expansion.predicted);
  if (relaxation.has_grown || !(wanted < rise)) return;
  const double share = 1 - std::sqrt(1 - wanted / rise);
  for (int i = 0; i < expansion.sums.k; ++i)
    step_[i] = expansion.step[i] + share * (step_[i] - expansion.step[i]);
}

// The means are defined by the step and the lifts in double precision. Single precision only
// measures them, and its error is charged to the bound.
std::int64_t Relaxer::prove(Relaxation& relaxation, double target) {
  relaxation.is_tried = true;
  const Expansion& expansion = *relaxation.expansion;
  const int k = expansion.sums.k, stride = expansion.sums.stride;
  const double precision = (k / 2 + 6) * std::numeric_limits<float>::epsilon() / 2;
  aim(relaxation, target);
  change_ = step_;
  lifted_.assign(stride, 0.0);
  single_change_.resize(k);
  single_columns_.resize(k);
  double worst_error = 0, error = 0;  // of any row's u, and of all in the measure of their weights
  std::int64_t work = 0;
  for (int lifts = 0;; ++lifts) {
    int count = 0;
    for (int i = 0; i < k; ++i) {
      if (change_[i] == 0) continue;
      single_change_[count] = static_cast<float>(change_[i]);
      single_columns_[count++] = sample_.single_column(expansion.columns[i]);
      worst_error += precision * std::abs(change_[i]) * sample_.reach[expansion.columns[i]];
      error += precision * std::abs(change_[i]) * expansion.lengths[i];
    }
    Divergence divergence = LEAPWISE_DISPATCH(sample_.target, move_means)(
        expansion, single_columns_.data(), single_change_.data(), count, lifts == 0, moves_.data());
    work += sample_.height * (count + 20) / 6 + 2 * k * k;
    if (!(worst_error < 1 - tuning::lifted_to)) return work;
    if ((divergence.farthest += (lifts + 1) * worst_error) <= 1) {
      const double bound = bound_from(relaxation, divergence, (lifts + 1) * error);
      if (bound > relaxation.bound) relaxation.bound = bound;
      return work;
    }
    if (lifts == tuning::most_lifts || !lift_rows(relaxation)) return work;
    work += 2 * k * std::ssize(outside_);
  }
}

// Moves the far rows back, and sets the change of the step that makes up for them. False if they
// are too many.
bool Relaxer::lift_rows(const Relaxation& relaxation) {
  const Expansion& expansion = *relaxation.expansion;
  const int k = expansion.sums.k, stride = expansion.sums.stride;
  const float share = tuning::lifted_to;
  LEAPWISE_DISPATCH(sample_.target, list_far_rows)(expansion, moves_.data(), tuning::lifted_from,
                                                   outside_);
  if (double(outside_.size()) > tuning::most_lifted_share * double(sample_.count) + k) return false;
  rows_.resize(outside_.size());
  for (std::size_t r = 0; r < outside_.size(); ++r) {
    float& u = moves_[outside_[r]];
    const float tilt = expansion.tilts[outside_[r]],
                back = u > 0 ? share / tilt : share / (tilt - 1);
    rows_[r] = (double(back) - u) * expansion.weights[outside_[r]];
    u = back;
  }
  products_.assign(stride, 0.0);
  for (int i = 0; i < k; ++i) {
    const double* x = sample_.column(expansion.columns[i]);
    double even = 0, odd = 0;
    std::size_t r = 0;
    for (; r + 1 < outside_.size(); r += 2)
      even += rows_[r] * x[outside_[r]], odd += rows_[r + 1] * x[outside_[r + 1]];
    if (r < outside_.size()) even += rows_[r] * x[outside_[r]];
    lifted_[i] += even + odd;
    products_[i] = -(even + odd);
  }
  LEAPWISE_DISPATCH(sample_.target, multiply_symmetric)
  (relaxation.inverse.data(), k, stride, products_.data(), change_.data());
  for (int i = 0; i < k; ++i) step_[i] += change_[i];
  return true;
}

// Rounding leaves the means with not quite the response's products. One more step would mend that.
// It is too short to be worth taking, so the most that it could do is charged instead.
double Relaxer::bound_from(const Relaxation& relaxation, Divergence divergence, double error) {
  const Expansion& expansion = *relaxation.expansion;
  const Sums& sums = expansion.sums;
  const int k = sums.k;
  products_.resize(sums.stride);
  LEAPWISE_DISPATCH(sample_.target, multiply_symmetric)
  (sums.hessian.data(), k, sums.stride, step_.data(), products_.data());
  double moved = 0, coef_sum = 0;
  for (int i = 0; i < k; ++i) {
    moved += std::abs(step_[i]) * expansion.lengths[i];
    coef_sum += std::abs(expansion.coef[i]);
  }
  const double residuals = std::sqrt(sums.residual_squares);
  double bound = sums.loss - sums.dead_loss;
  // The length of that step in the Hessian's measure. For each unit of it: how far it can move a
  // row, and how far the sum over the dropped columns.
  double mismatch = 0, reach = 0, dropped = 0;
  for (int i = 0; i < k; ++i) {
    // The product of the column with a - y.
    const double product = products_[i] + lifted_[i] - sums.gradient[i];
    const double noise = sum_rounding * (expansion.lengths[i] * moved + residuals);
    if (relaxation.roles[i] == Relaxation::dropped) {
      bound -= 2 * (expansion.coef[i] * product + std::abs(expansion.coef[i]) * noise);
      dropped += std::abs(expansion.coef[i]) * expansion.lengths[i];
    } else if (relaxation.roles[i] == Relaxation::free) {
      const double spread =
          std::sqrt(inverse_margin * relaxation.inverse[std::size_t(i) * sums.stride + i]);
      mismatch += (std::abs(product) + noise) * spread;
      reach += sample_.reach[expansion.columns[i]] * spread;
    } else if (!is_sound_ || !(std::abs(product) <= 8 * noise)) {
      return 0;
    }
  }
  if (!(divergence.farthest + mismatch * reach <= 1)) return 0;
  error += mismatch;
  // The bound on twice KL has a slope of at most 7 |u|, and is itself at least u² / 2.
  const double twice_kl = (1 + single_sum_error) * divergence.twice_kl +
                          7 * error * (std::sqrt(2 * divergence.twice_kl) + error);
  const double scale = std::max(sums.loss, bound) + sample_.unit;
  return bound - twice_kl - 2 * mismatch * dropped - sample_.least_loss() -
         sum_rounding * (1e4 * scale + coef_sum * residuals);
}

}  // namespace leapwise::glm
