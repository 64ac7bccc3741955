#include "stepwise/updated_factor.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace leapwise {
namespace {

// A downdated sum of squares is recomputed once it falls below this share of its peak.
constexpr double trusted_share = 1e-4;
// Squares this close to the rank tolerance are always recomputed.
constexpr double doubtful_from = rank_squares / 16, doubtful_to = rank_squares * 1e4;
// Squares are clearly above their noise from this multiple of it on.
constexpr double clear_ratio = 1e4;
// A maintained sum of squares is confirmed if a fresh one is within this share of it.
constexpr double confirming_share = 1e-6;
// A trial drop gives up where a row of R⁻¹ keeps less than this share of its squares beside the
// others. Deciding a rank needs more. Higher values would send more trials to a slow, fresh fit.
constexpr double least_share_for_rss = 1e-10, least_share_for_rank = 1e-6;
constexpr double exact_squares = exact_residual * exact_residual;

template <class T>
void move_to_end(std::vector<T>& values, int i) {
  std::rotate(values.begin() + i, values.begin() + i + 1, values.end());
}

void normalise(double* x, int length, double squares) {
  const double scale = 1 / std::sqrt(squares);
  for (int i = 0; i < length; ++i) x[i] *= scale;
}

// The columns that a trial has kept, whose residuals on the model span the orthonormal
// `directions`.
class GainedColumns {
 public:
  GainedColumns(ModelSpan& span, RowsView directions, Target target)
      : span_(span), directions_(directions), target_(target) {}

  // The square of the sum of the absolute coefficients in the last column less its fit on the rest.
  double inflation_of_last() {
    const int length = span_.residual_length(), last = static_cast<int>(columns.size()) - 1;
    std::vector<double> residual(length);
    for (int k = static_cast<int>(triangle_.size()); k <= last; ++k) {
      span_.residual(columns[k], residual.data());
      for (int i = 0; double& entry : triangle_.emplace_back(k + 1))
        entry = LEAPWISE_DISPATCH(target_, inner)(directions_[i++], residual.data(), length);
    }
    std::vector<double> left = triangle_[last];
    double sum = 1;
    for (int k = last - 1; k >= 0; --k) {
      const double coef = left[k] / triangle_[k][k];
      for (int i = 0; i < k; ++i) left[i] -= coef * triangle_[k][i];
      sum += std::abs(coef);
    }
    return sum * sum;
  }

  std::vector<int> columns;

 private:
  ModelSpan& span_;
  const RowsView directions_;
  const Target target_;
  std::vector<std::vector<double>> triangle_;  // by column, as far as it has been needed
};

}  // namespace

UpdatedFactor::UpdatedFactor(const Triangle& triangle, Runtime& runtime)
    : triangle_(triangle),
      p_(triangle.p),
      runtime_(runtime),
      target_(runtime.target),
      span_(ModelSpan::of(triangle, runtime)),
      r_(std::min(triangle.rows, p_), std::min(triangle.rows, p_)),
      place_(p_, -1),
      z_(triangle.rows + (triangle.ridge > 0 ? p_ : 0)),  // with room for every penalty row
      scratch_(z_.size()) {}

// A row of R, a direction and perhaps a row of the tableau for each column, and the span's copy of
// a tall triangle. With a ridge there is no copy, but directions lengthen and the stores grow.
double UpdatedFactor::bytes(const Triangle& triangle, int size, bool with_tableau) {
  const double width = triangle.p + 1, copy = triangle.upper ? triangle.rows * width : 0;
  if (triangle.ridge > 0) {
    constexpr double growth = 2.5;  // a store, and the larger one that it is copied to
    return sizeof(double) * size * (growth * (2.0 * size + triangle.rows) + with_tableau * width);
  }
  return sizeof(double) * (copy + size * (size + triangle.rows + with_tableau * width));
}

double UpdatedFactor::residual_squares(int j) {
  const double squares = span_->residual(j, scratch_.data());
  if (squares > clear_squares) return squares;
  if (squares <= exact_squares) return 0;
  const double noise = noise_squares(j, coefficients_of(j));
  met_blur_ |= squares < clear_ratio * noise;
  return is_noise(squares, noise) ? 0 : squares;
}

double UpdatedFactor::noise_squares(int j, std::span<const double> coefficients) const {
  double total = std::pow(triangle_.noise(j), 2);
  for (int i = 0; i < size(); ++i)
    total += std::pow(coefficients[i] * triangle_.noise(basis_[i]), 2);
  return total;
}

std::span<const double> UpdatedFactor::coefficients_of(int j) {
  span_->coordinates(j, scratch_.data());
  LEAPWISE_DISPATCH(target_, solve_upper)(r_.view(), size(), scratch_.data());
  return std::span(scratch_).first(size());
}

bool UpdatedFactor::add(int j) { return residual_squares(j) > 0 && add_regardless(j); }

bool UpdatedFactor::add_regardless(int j) {
  if (!span_->take(j)) return false;
  const int last = size();
  place_[j] = last;
  basis_.push_back(j);
  span_->coordinates(j, scratch_.data());
  r_.make_room(size(), size());
  for (int i = 0; i <= last; ++i) r_[i][last] = scratch_[i];
  span_->coordinates(p_, z_.data());
  if (keeps_variances_) {
    variances_.push_back(0);
    variance_peak_.push_back(0);
  }
  if (keeps_tableau_) tableau_.emplace_back(padded(p_));
  account_for_last(1);
  return true;
}

void UpdatedFactor::drop(int j) {
  const int from = place_[j];
  const auto rotate = LEAPWISE_DISPATCH(target_, rotate_back);
  rotate(r_.view(), size(), from, z_.data(), span_->directions(), span_->direction_length());
  places_scanned_ = 0;
  move_to_end(basis_, from);
  if (keeps_variances_) {
    move_to_end(variances_, from);
    move_to_end(variance_peak_, from);
  }
  if (keeps_tableau_) move_to_end(tableau_, from);
  if (!squares_peak_.empty()) residuals_.squares[j] = residuals_.products[j] = squares_peak_[j] = 0;
  account_for_last(-1);

  span_->release(j);
  basis_.pop_back();
  place_[j] = -1;
  for (int i = from; i < size(); ++i) place_[basis_[i]] = i;
  if (keeps_tableau_) tableau_.pop_back();
  if (!keeps_variances_) return;
  variances_.pop_back();
  variance_peak_.pop_back();
  for (int i = 0; i < size(); ++i)
    if (variances_[i] < trusted_share * variance_peak_[i]) refresh_place(i);
}

// The last direction has just come (+1) or is about to go (-1). With w its products with the
// columns and u the last column of R⁻¹, its share of the variances is u², and of the tableau u w'.
void UpdatedFactor::account_for_last(double sign) {
  const int last = size() - 1;
  const bool keeps_residuals = !squares_peak_.empty();
  const double* w = keeps_residuals ? span_->products(span_->directions()[last]) : nullptr;
  const auto accumulate = LEAPWISE_DISPATCH(target_, accumulate);
  rss_ = noise_share_ = -1;
  coef_known_ = residuals_checked_ = false;
  if (keeps_residuals) {
    accumulate(residuals_.products.data(), -sign * z_[last], w, p_ + 1);
    for (int j = 0; j < p_; ++j) {
      residuals_.squares[j] -= sign * w[j] * w[j];
      squares_peak_[j] = std::max(squares_peak_[j], residuals_.squares[j]);
    }
    rss_peak_ = std::max(rss_peak_, residuals_.products[p_]);
    term_products_.account_for(w, sign);
  }
  if (!keeps_variances_) return;
  double* u = scratch_.data();
  std::fill_n(u, last, 0.0);
  u[last] = 1;
  LEAPWISE_DISPATCH(target_, solve_upper)(r_.view(), size(), u);
  for (int i = 0; i <= last; ++i) {
    variances_[i] += sign * u[i] * u[i];
    variance_peak_[i] = std::max(variance_peak_[i], variances_[i]);
  }
  if (keeps_tableau_)
    for (int i = 0; i <= last; ++i) accumulate(tableau_[i].data(), sign * u[i], w, p_);
}

void UpdatedFactor::refresh_place(int i) {
  double* row = scratch_.data();
  LEAPWISE_DISPATCH(target_, invert_row)(r_.view(), size(), i, row);
  variances_[i] = variance_peak_[i] = LEAPWISE_DISPATCH(target_, inner)(row, row, size());
  if (!keeps_tableau_) return;
  const int length = span_->direction_length();
  double* direction = workspace(1, length)[0];
  for (int l = i; l < size(); ++l)
    LEAPWISE_DISPATCH(target_, accumulate)(direction, row[l], span_->directions()[l], length);
  std::copy_n(span_->products(direction), p_, tableau_[i].data());
}

double UpdatedFactor::raw_rss() {
  if (rss_ < 0) rss_ = span_->residual(p_, scratch_.data());
  return rss_;
}

const std::vector<double>& UpdatedFactor::coef() {
  if (!coef_known_) {
    coef_.assign(z_.begin(), z_.begin() + size());
    LEAPWISE_DISPATCH(target_, solve_upper)(r_.view(), size(), coef_.data());
    coef_known_ = true;
  }
  return coef_;
}

double UpdatedFactor::coef_squares() {
  return LEAPWISE_DISPATCH(target_, inner)(coef().data(), coef().data(), size());
}

bool UpdatedFactor::stays_clear(double noise, double squares) {
  if (noise_share_ < 0) {
    // Adding a column changes no earlier pivot, so only a drop makes this start again.
    if (places_scanned_ == 0) least_pivot_ = 1, most_noise_ = 0;
    for (int& i = places_scanned_; i < size(); ++i) {
      least_pivot_ = std::min(least_pivot_, r_[i][i] * r_[i][i]);
      most_noise_ = std::max(most_noise_, triangle_.noise(basis_[i]));
    }
    // Variances cost as much as the rest of a step, and large pivots leave them far from mattering.
    noise_share_ = most_noise_ * most_noise_ / least_pivot_;
    if (least_pivot_ < std::max(clear_squares, std::sqrt(most_noise_))) {
      variances();
      noise_share_ = 0;
      for (int i = 0; i < size(); ++i)
        noise_share_ += std::pow(triangle_.noise(basis_[i]), 2) * variances_[i];
    }
  }
  return clear_ratio * std::pow(noise + std::sqrt(noise_share_), 2) < squares;
}

bool UpdatedFactor::confirm(int j) {
  const double kept = residuals().squares[j];
  if (kept > clear_squares) return true;
  const double fresh = residuals_.squares[j] = squares_peak_[j] = residual_squares(j);
  return std::abs(fresh - kept) <= confirming_share * fresh;
}

const UpdatedFactor::Residuals& UpdatedFactor::residuals() {
  if (residuals_checked_) return residuals_;
  auto& [squares, products] = residuals_;
  if (squares_peak_.empty()) {
    squares.resize(p_);
    products.resize(p_ + 1);
    squares_peak_.assign(p_, rss_peak_ = std::numeric_limits<double>::infinity());
  }
  bool products_are_stale = raw_rss() < trusted_share * rss_peak_ && rss_peak_ > rank_squares;
  for (int j = 0; j < p_; ++j) {
    const bool lost = squares[j] < std::max(trusted_share * squares_peak_[j], doubtful_to);
    if (!lost || place_[j] >= 0 || squares_peak_[j] < doubtful_from) continue;
    if (runtime_.stopped()) return residuals_;
    squares[j] = squares_peak_[j] = residual_squares(j);
    products_are_stale |= squares[j] > rank_squares;
  }
  if (products_are_stale) {
    span_->residual_products(products.data());
    rss_peak_ = raw_rss();
  }
  residuals_checked_ = true;
  return residuals_;
}

const std::vector<double>& UpdatedFactor::variances() {
  if (!keeps_variances_) {
    keeps_variances_ = true;
    variances_.resize(size());
    variance_peak_.resize(size());
    for (int i = 0; i < size(); ++i) refresh_place(i);
  }
  return variances_;
}

const std::vector<Buffer<double>>& UpdatedFactor::tableau() {
  if (!keeps_tableau_) {
    residuals();
    tableau_.assign(size(), Buffer<double>(padded(p_)));
    keeps_tableau_ = true;
    keeps_variances_ = false;  // computing them afresh fills the tableau too
    variances();
  }
  return tableau_;
}

RowsView UpdatedFactor::workspace(int rows, int length) {
  workspace_.assign(std::size_t(rows) * length, 0.0);
  return {workspace_.data(), length};
}

std::optional<TrialFit> UpdatedFactor::try_adding(std::span<const int> columns) {
  span_->prepare_residuals(columns);
  const int length = span_->residual_length(), width = static_cast<int>(columns.size());
  const RowsView gained = workspace(std::min(width, length) + 1, length);
  const auto project_out = LEAPWISE_DISPATCH(target_, project_out);
  int df = 0;
  double noise = 0;
  // The product of the short pivots so far. Each may inflate the coefficients of later columns.
  double short_pivots = 1;
  GainedColumns kept(*span_, gained, target_);
  for (int j : columns) {
    span_->residual(j, gained[df]);
    const double squares = project_out(gained, df, length, gained[df]);
    if (squares <= exact_squares || df == length) continue;
    normalise(gained[df++], length, squares);
    kept.columns.push_back(j);
    // That product is too gloomy where the short pivots are unrelated, as are those of a year times
    // each level of a factor. So the true inflation has the last word.
    noise = std::hypot(noise, triangle_.noise(j));
    if (!stays_clear(noise, squares * short_pivots) &&
        !stays_clear(noise, squares / kept.inflation_of_last()))
      return met_blur_ = true, std::nullopt;
    if (squares < clear_residual) short_pivots *= squares;
  }
  span_->residual(p_, gained[df]);
  return TrialFit{df, project_out(gained, df, length, gained[df])};
}

// The rows of R⁻¹ for the dropped places span the coordinates that the model loses.
std::optional<TrialFit> UpdatedFactor::try_dropping(std::span<const int> columns,
                                                    std::span<const int> waiting) {
  const int k = size(), width = static_cast<int>(columns.size());
  const RowsView lost = workspace(width, k);
  const auto project_out = LEAPWISE_DISPATCH(target_, project_out);
  const auto inner = LEAPWISE_DISPATCH(target_, inner);
  for (int i = 0; i < width; ++i) {
    LEAPWISE_DISPATCH(target_, invert_row)(r_.view(), k, place_[columns[i]], lost[i]);
    const double before = inner(lost[i], lost[i], k), after = project_out(lost, i, k, lost[i]);
    if (after < (waiting.empty() ? least_share_for_rss : least_share_for_rank) * before)
      return std::nullopt;
    normalise(lost[i], k, after);
  }

  std::vector<double> store(std::size_t(width + 1) * width);
  const RowsView regained{store.data(), width};
  int count = 0;
  const auto still_lost = [&](const double* coordinates) {
    for (int i = 0; i < width; ++i) regained[count][i] = inner(lost[i], coordinates, k);
    return project_out(regained, count, width, regained[count]);
  };
  for (int j : waiting) {
    if (count == width) break;
    span_->coordinates(j, scratch_.data());
    const double squares = still_lost(scratch_.data());
    if (squares <= exact_squares) continue;
    if (squares <= clear_squares) return std::nullopt;
    normalise(regained[count++], width, squares);
  }
  return TrialFit{width - count, raw_rss() + still_lost(z_.data())};
}

std::vector<int> UpdatedFactor::places_spanning(int j) {
  variances();
  const std::span<const double> t = coefficients_of(j);
  const double noise = noise_squares(j, t);
  std::vector<int> places;
  for (int i = 0; i < size(); ++i) {
    const double part = t[i] * t[i] / variances_[i];
    if (!is_noise(part, noise)) places.push_back(i);
    // Without a column whose part is slight, the others have a blurred dependency.
    met_blur_ |= part > exact_squares * noise / rank_squares && part < clear_ratio * noise;
  }
  return places;
}

}  // namespace leapwise
