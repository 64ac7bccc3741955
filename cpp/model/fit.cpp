#include "model/fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace leapwise {

// Orthogonal steps move each column by a few units in the last place, and so the residual by
// that times the length of [coef; -1]. Cholesky moves the products instead. The last part leaves
// room for the search's own margins, so that its bounds can recognise a tie.
double rss_error(const Triangle& triangle, double rss, double coef_squares) {
  constexpr double unit = 32 * std::numeric_limits<double>::epsilon();
  const double squares = 1 + (1 + triangle.ridge) * coef_squares;
  return rss == 0
             ? 0
             : unit * (std::sqrt(rss * squares) + (triangle.from_gram ? squares : 0)) + 1e-12 * rss;
}

double exact_rss(const Triangle& triangle) {
  return std::pow(std::min(triangle.noise(triangle.p), clear_residual), 2);
}

bool may_be_exact(const Triangle& triangle, double rss) {
  constexpr double most_rounding = 1e-12;  // a larger RSS is real, however huge the coefficients
  return rss <= std::max(most_rounding, exact_rss(triangle));
}

double zero_if_exact(const Triangle& triangle, double rss, double coef_squares) {
  if (!may_be_exact(triangle, rss)) return rss;
  return rss <= std::max(exact_rss(triangle), rss_error(triangle, rss, coef_squares)) ? 0 : rss;
}

double least_possible_rss(const Triangle& triangle) {
  if (!triangle.upper || triangle.rows <= triangle.p) return 0;
  return zero_if_exact(triangle, std::pow(triangle.response()[triangle.p], 2));
}

int largest_allowed_size(const Triangle& triangle, const Terms& terms, Target target) {
  if (!terms.limits_count()) return triangle.p;
  return Fitter(triangle, terms, target).fit(terms.forced()).size() + terms.most_added_columns();
}

Fitter::Fitter(const Triangle& triangle, const Terms& terms, Target target)
    : triangle_(triangle), terms_(terms), factor_(target) {}

void Fitter::list_columns(const Subset& subset, std::vector<int>& columns) const {
  columns.clear();
  for (int t : subset)
    for (int j : terms_.columns(t)) columns.push_back(j);
  if (terms_.has_groups()) std::sort(columns.begin(), columns.end());
}

Fit Fitter::fit(Subset subset) {
  list_columns(subset, columns_);
  const int response = static_cast<int>(columns_.size());
  factor_.load(triangle_, columns_);

  Fit result;
  result.terms = std::move(subset);
  result.columns.reserve(response);
  for (int i = 0; i < response; ++i)
    if (factor_.eliminate(i)) result.columns.push_back(columns_[i]);
  result.coef.resize(result.size());
  factor_.solve(response, result.size(), result.coef.data());
  result.close_call = factor_.had_close_call();

  double coef_squares = 0;
  for (double b : result.coef) coef_squares += b * b;
  result.rss = zero_if_exact(triangle_, factor_.residual_squares(response), coef_squares);
  result.error = rss_error(triangle_, result.rss, coef_squares);
  return result;
}

// Each reflection spans the rows from its own to the lowest that a column so far has filled.
double Fitter::work(const Subset& subset) const {
  constexpr int passes_to_load = 4, least_span = 16;
  std::vector<int> columns;
  list_columns(subset, columns);
  const int count = static_cast<int>(columns.size());
  double total = double(passes_to_load) * count * triangle_.rows;
  for (int i = 0; i < count; ++i) {
    const int span = triangle_.ridge > 0 ? triangle_.rows : triangle_.height(columns[i]) - i;
    total += 2.0 * std::max(span, least_span) * (count - i);
  }
  return total;
}

// A column with next to no part in any dependency cannot be made up for: the dependent columns stay
// within their noise of the span without it.
std::vector<int> Fitter::essential_columns(const Subset& subset) {
  std::vector<int> columns;
  list_columns(subset, columns);
  if (columns != columns_) fit(subset);
  const int count = static_cast<int>(columns_.size()), rank = factor_.rank();
  std::vector<bool> has_part(rank);
  std::vector<double> coef(rank);
  for (int i = 0, pivots = 0; i < count; ++i) {
    if (pivots < rank && factor_.pivots()[pivots] == i) {
      ++pivots;
      continue;
    }
    const double* x = factor_.column(i);
    const double residual =
        std::sqrt(std::inner_product(x + pivots, x + factor_.rows(), x + pivots, 0.0));
    const double negligible = (triangle_.noise(columns_[i]) / 2 - residual) / (pivots + 1);
    if (negligible <= 0) return {};
    factor_.solve(i, pivots, coef.data());
    for (int k = 0; k < pivots; ++k)
      if (std::abs(coef[k]) > negligible) has_part[k] = true;
  }
  std::vector<int> essential;
  for (int k = 0; k < rank; ++k)
    if (!has_part[k]) essential.push_back(columns_[factor_.pivots()[k]]);
  return essential;
}

bool Fitter::has_idle_term(const Fit& model, bool for_good) {
  int width = 0;
  for (int t : model.terms) width += terms_.width(t);
  const int redundant = width - model.size();
  if (redundant == 0) return false;
  const std::vector<int> essential = essential_columns(model.terms);
  const auto is_essential = [&](int j) { return std::ranges::binary_search(essential, j); };
  for (int t : model.terms) {
    if (terms_.width(t) > redundant || (for_good && !terms_.needed_by(t).empty()) ||
        std::ranges::any_of(terms_.columns(t), is_essential))
      continue;
    Subset rest = model.terms;
    std::erase(rest, t);
    for (int dependent : terms_.needed_by(t)) std::erase(rest, dependent);
    if (!terms_.allows(rest)) continue;
    const Fit smaller = fit(std::move(rest));
    if (smaller.size() == model.size() &&
        smaller.rss <= model.rss * (1 + visible_share) + model.error)
      return true;
  }
  return false;
}

}  // namespace leapwise
