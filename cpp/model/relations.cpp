#include "model/relations.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "factor/factor.hpp"
#include "model/fit.hpp"

namespace leapwise {
namespace {

// Columns this near to dependent give coefficients so large that `exact_residual` shows in an RSS.
constexpr double near_residual = 1e-6;

constexpr double last_place = std::numeric_limits<double>::epsilon();

// A column less its combination of the pivots met before it.
struct Combination {
  int position;
  double residual;
  double length;             // of the coefficients, with the column's own 1
  std::vector<double> coef;  // with 0 for a pivot that hardly matters
  double left;               // the residual without those pivots

  bool is_exact;
};

Combination combination_at(const Factor& factor, int position, double residual) {
  std::vector<double> coef(factor.rank());
  factor.solve(position, factor.rank(), coef.data());
  const double length = std::sqrt(std::inner_product(coef.begin(), coef.end(), coef.begin(), 1.0));
  // A residual of noise has coordinates of about its own size along every other column.
  const double negligible =
      std::max(std::min(exact_residual * length, rank_tolerance), 3 * residual);
  const double left = std::sqrt(factor.solve_sparsely(position, negligible, coef.data()));
  const bool is_exact = residual <= std::min(exact_residual * length, rank_tolerance);
  return {position, residual, length, std::move(coef), left, is_exact};
}

double residual_on(const Triangle& triangle, std::vector<int> others, int column, Target target) {
  Factor factor(target);
  const int count = static_cast<int>(others.size());
  others.push_back(column);
  factor.load(triangle.with_noise_times(0), others);
  for (int i = 0; i < count; ++i) factor.eliminate(i);
  return std::sqrt(factor.residual_squares(count));
}

// How far each pivot is from the span of all the others.
std::vector<double> distances_of(const Factor& factor) {
  std::vector<double> variances(factor.rank()), coef(factor.rank());
  for (int k = 0; k < factor.rank(); ++k) {
    factor.invert_column(0, k, coef.data());
    for (int i = 0; i <= k; ++i) variances[i] += coef[i] * coef[i];
  }
  for (double& each : variances) each = 1 / std::sqrt(each);
  return variances;
}

// A column can stand in for those with which it nearly cancels.
void add_stand_ins(Relation& relation, const std::vector<std::vector<int>>& loose) {
  const auto holds = [&](int j) { return std::ranges::count(relation.columns, j) > 0; };
  for (const std::vector<int>& columns : loose)
    if (std::ranges::any_of(columns, holds))
      for (int j : columns)
        if (!holds(j)) relation.columns.push_back(j);
}

}  // namespace

bool is_visible_turn(double turn, double length) { return 2 * turn > visible_share * length; }

std::vector<Relation> relations_among(const Triangle& triangle, std::span<const int> columns,
                                      Runtime& runtime) {
  Factor factor(runtime.target);
  factor.load(triangle.with_noise_times(0), columns);  // so that it takes whatever it is given
  std::vector<Combination> combinations;
  factor.visit_strongest_first(first_positions(columns.size()), [&](int i) {
    if (runtime.stopped()) return;
    const double residual = std::sqrt(factor.residual_squares(i));
    if (residual > clear_residual ||
        !combinations.emplace_back(combination_at(factor, i, residual)).is_exact)
      factor.eliminate(i);
  });
  std::vector<double> distances;
  if (std::ranges::any_of(combinations, &Combination::is_exact)) distances = distances_of(factor);

  std::vector<Relation> relations;
  std::vector<std::vector<int>> loose;  // the columns of each combination too long to be a relation
  for (const Combination& each : combinations) {
    Relation relation{{columns[each.position]}};
    relation.is_exact = each.is_exact;
    double noise = triangle.noise(relation.columns[0]);
    // Without a column, the residual would be its part: its coefficient times its distance.
    std::vector<double> parts;
    std::vector<int> with_parts;
    for (int k = 0; k < std::ssize(each.coef); ++k) {
      if (each.coef[k] == 0) continue;
      const int pivot = factor.pivots()[k];
      relation.columns.push_back(columns[pivot]);
      noise = std::hypot(noise, each.coef[k] * triangle.noise(columns[pivot]));
      const double distance = relation.is_exact ? distances[k] : factor.column(pivot)[k];
      if (const double part = std::abs(each.coef[k] * distance);
          part > exact_residual * each.length) {
        parts.push_back(part);
        with_parts.push_back(columns[pivot]);
      }
    }
    // Among nearly dependent pivots a distance understates a part, so those left out are checked.
    double left = each.left;
    if (each.is_exact &&
        (left > strict_residual * each.length || with_parts.size() + 1 < relation.columns.size())) {
      left = residual_on(triangle, with_parts, relation.columns[0], runtime.target);
      if (left > exact_residual * each.length) parts.push_back(left);
    }
    const double blur = sure_noise_ratio * noise;
    const double near = std::max(near_residual * each.length, 10 * blur);
    if (each.residual > near) {
      loose.push_back(std::move(relation.columns));
      continue;
    }
    const double least_part = parts.empty() ? 1 : std::ranges::min(parts);
    relation.clear_parts = int(std::ranges::count_if(parts, [&](double x) { return x > blur; }));
    relation.is_strictly_exact = relation.is_exact && left <= strict_residual * each.length;
    const double rounding = strict_residual * each.length;
    relation.is_plain = relation.is_exact && least_part > near * std::max(1.0, left / rounding);
    relation.turn = relation.is_exact ? std::max(left, last_place) / least_part : 0;
    relation.may_be_blurred = (relation.is_exact ? least_part : each.residual) <= blur;
    relation.is_surely_blurred = !relation.is_exact && each.residual * sure_noise_ratio <= noise &&
                                 each.residual < clear_residual * least_part && least_part > blur;
    relations.push_back(std::move(relation));
  }
  for (Relation& relation : relations)
    if (relation.may_be_blurred && !relation.is_surely_blurred) add_stand_ins(relation, loose);
  return relations;
}

std::vector<Relation> relations_among(const Triangle& triangle, Runtime& runtime) {
  if (is_clearly_independent(triangle)) return {};
  return relations_among(triangle, first_positions(triangle.p), runtime);
}

bool is_clearly_independent(const Triangle& triangle) {
  if (!triangle.upper || triangle.rows < triangle.p) return false;
  for (int j = 0; j < triangle.p; ++j)
    if (std::abs(triangle.column(j)[j]) <= clear_residual) return false;
  return true;
}

}  // namespace leapwise
