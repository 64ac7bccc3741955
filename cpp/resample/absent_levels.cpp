#include "resample/absent_levels.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace leapwise {
namespace {

using Vector = std::vector<double>;

// A solution has a coefficient for each of the p columns and then for each reference cell, per unit
// of the data's own columns. In a list of solutions the first is a solution proper, and the rest
// are the directions in which it can move and remain one.
using Solutions = std::vector<Vector>;

// Deviations of effects are of order 1 and carry the rounding of a solve. Scaled by this, those
// under 1e-7 fall below the rank tolerance: less would chase rounding, and more would miss effects.
constexpr double deviation_scale = rank_tolerance / 1e-7;

// A column with a smaller part than this in a dependency has none. Less would take rounding for a
// part, so that no other model could use the dependency, and more would change predictions.
constexpr double negligible_part = rank_tolerance;

using Effects = MeanEffects::Effects;

}  // namespace

// The coefficients of one term's cells, on one of the numeric columns that it multiplies.
struct MeanEffects::Effects {
  const FactorTerm& factor;
  const std::vector<int>& place;  // of each cell in a solution
  Vector shares;                  // of each cell in the training weight
  double length = 1;              // of that numeric column, which makes effects comparable

  int cells() const { return static_cast<int>(shares.size()); }

  double mean(const Vector& solution) const {
    double total = 0;
    for (int c = 0; c < cells(); ++c) total += shares[c] * solution[place[c]];
    return total;
  }

  bool is_moved_by(const Vector& direction) const {
    for (int c = 0; c < cells(); ++c)
      if (shares[c] > 0 && direction[place[c]] != 0) return true;
    return false;
  }

  // Step 2 minimises the sum of the squares of these.
  void append_deviations(const Vector& solution, Vector& out) const {
    const double centre = mean(solution);
    for (int c = 0; c < cells(); ++c)
      if (shares[c] > 0)
        out.push_back((solution[place[c]] - centre) * length * std::sqrt(shares[c]) *
                      deviation_scale);
  }

  // Step 3.
  void fill_absent(Vector& solution) const {
    const double centre = mean(solution);
    for (int c = 0; c < cells(); ++c)
      if (shares[c] == 0) solution[place[c]] = centre;
    int stride = 1;
    for (int levels : factor.levels) {
      // Cells that differ only in this factor's level form a line, known by its first cell.
      const auto level = [&](int c) { return c / stride % levels; };
      const auto line = [&](int c) { return c - level(c) * stride; };
      Vector level_shares(levels), means(cells());
      for (int c = 0; c < cells(); ++c) level_shares[level(c)] += shares[c];
      for (int c = 0; c < cells(); ++c)
        means[line(c)] += level_shares[level(c)] * solution[place[c]];
      for (int c = 0; c < cells(); ++c)
        if (level_shares[level(c)] == 0) solution[place[c]] = means[line(c)];
      stride *= levels;
    }
  }
};

namespace {

bool uses(const Fit& fit, const FactorTerm& factor, const StudyData& data) {
  return data.factors.split || std::ranges::binary_search(fit.terms, factor.term);
}

Vector zero_solution(const StudyData& data) {
  return Vector(data.rows.x.columns + data.factors.references.size());
}

// Step 4.
void move_onto_columns(Vector& solution, const StudyData& data) {
  for (std::size_t k = 0; k < data.factors.references.size(); ++k)
    if (const double effect = std::exchange(solution[data.rows.x.columns + k], 0))
      for (auto [j, multiple] : data.factors.references[k]) solution[j] += multiple * effect;
}

// On the training rows, the length of the numeric column that is the sum of these cells' columns.
double length_of(const std::vector<int>& cells, const Standardized& training,
                 const StudyData& data) {
  Vector ones = zero_solution(data), centred(training.triangle.rows);
  for (int place : cells) ones[place] = 1;
  move_onto_columns(ones, data);
  double mean = 0;
  for (int j = 0; j < training.triangle.p; ++j) {
    if (ones[j] == 0) continue;
    mean += ones[j] * training.mean[j].value();
    for (int i = 0; i < training.triangle.height(j); ++i)
      centred[i] += ones[j] * training.scale[j] * training.triangle.column(j)[i];
  }
  double length = std::abs(mean) * std::sqrt(training.totals.weight_sum);
  for (double x : centred) length = std::hypot(length, x);
  return length > 0 ? length : 1;
}

// Least squares of the matrix's response on some of its columns, by position among those.
Solutions all_solutions(const Triangle& matrix, std::span<const int> columns, Factor& factor) {
  const int count = static_cast<int>(columns.size());
  const auto on_pivots = [&](int position) {
    Vector dense(factor.rank()), spread(count);
    factor.solve(position, factor.rank(), dense.data());
    for (int k = 0; k < factor.rank(); ++k) spread[factor.pivots()[k]] = dense[k];
    return spread;
  };
  Solutions found(1);
  factor.load(matrix, columns);
  for (int i = 0; i < count; ++i)  // a dependent column, less what it depends on, is zero
    if (!factor.eliminate(i)) found.emplace_back(on_pivots(i))[i] = -1;
  found[0] = on_pivots(count);
  return found;
}

// Step 1: all the effects that fit the training rows as well as `solution` does. Each dependency
// comes to nothing on those rows. Directions that could change no deviation are left out.
Solutions training_solutions(Vector solution, const std::vector<Combination>& dependencies,
                             const Standardized& training, const StudyData& data,
                             const std::vector<const Effects*>& all) {
  Solutions solutions{std::move(solution)};
  for (const Combination& dependency : dependencies) {
    Vector& direction = solutions.emplace_back(zero_solution(data));
    for (auto [j, multiple] : dependency) direction[j] = multiple / training.scale[j];
    if (std::ranges::none_of(all, [&](const Effects* e) { return e->is_moved_by(direction); }))
      solutions.pop_back();
  }
  // A reference cell may take any effect, if the columns that stand for it take the opposite. For
  // a main effect, that only moves all its levels together.
  for (const Effects* effects : all)
    for (int c = 0; c < effects->cells() && effects->factor.order() > 1; ++c)
      if (effects->shares[c] > 0 && effects->place[c] >= training.triangle.p) {
        Vector& direction = solutions.emplace_back(zero_solution(data));
        direction[effects->place[c]] = -1 / effects->length;
        move_onto_columns(direction, data);
        direction[effects->place[c]] = 1 / effects->length;
      }
  return solutions;
}

// Step 2, for the terms of one order. Deviations are linear in the solution, so regressing those of
// the solution on those of the directions says how much of each direction to subtract.
Solutions least_deviating(const Solutions& solutions, std::vector<const Effects*> all, int order,
                          Factor& factor) {
  std::erase_if(all, [&](const Effects* effects) {
    const auto moves_them = [&](const Vector& each) { return effects->is_moved_by(each); };
    return effects->factor.order() != order ||
           std::none_of(solutions.begin() + 1, solutions.end(), moves_them);
  });
  const int directions = static_cast<int>(solutions.size()) - 1;
  Vector matrix;  // the solution comes last, as the response
  for (int i = 1; i <= directions + 1; ++i)
    for (const Effects* effects : all)
      effects->append_deviations(solutions[i % solutions.size()], matrix);
  if (matrix.empty()) return solutions;
  const int rows = static_cast<int>(matrix.size() / solutions.size());
  const Triangle deviations{matrix.data(), rows, directions, rows, false};

  Solutions left;
  for (const Vector& amounts : all_solutions(deviations, first_positions(directions), factor)) {
    Vector sum = left.empty() ? solutions[0] : Vector(solutions[0].size());
    for (int i = 0; i < directions; ++i)
      if (amounts[i] != 0)
        for (std::size_t k = 0; k < sum.size(); ++k) sum[k] -= amounts[i] * solutions[i + 1][k];
    left.push_back(std::move(sum));
  }
  return left;
}

}  // namespace

bool may_leave_effects_open(const Fit& fit, const StudyData& data) {
  const auto is_used = [&](const FactorTerm& factor) { return uses(fit, factor, data); };
  if (std::ranges::none_of(data.factors.terms, is_used)) return false;
  int width = 0;
  for (int t : fit.terms) width += data.terms.width(t);
  return data.factors.split || width > fit.size();
}

MeanEffects::MeanEffects(const Standardized& training, double ridge, const StudyData& data,
                         const CellWeights& weights, Target target)
    : training_(training),
      triangle_(with_ridge(training.triangle, data.terms, ridge)),
      data_(data),
      lacks_a_cell_(weights.lacks_a_cell()),
      factor_(target) {
  for (int f = 0; f < std::ssize(data.factors.terms); ++f) {
    const FactorTerm& factor = data.factors.terms[f];
    for (const std::vector<int>& cells : factor.columns)
      effects_.push_back({factor, cells, weights.shares(f),
                          factor.numeric ? length_of(cells, training, data)
                                         : std::sqrt(training.totals.weight_sum)});
  }
}

MeanEffects::~MeanEffects() = default;

// For each column of the model that has no slope: its combination of the others, less itself. The
// columns with slopes are independent, so any known combination of those alone is the right one.
std::vector<Combination> MeanEffects::dependencies(const Fit& fit) {
  const auto has_slope = [&](int j) { return std::ranges::binary_search(fit.columns, j); };
  std::vector<Combination> found;
  std::vector<int> unknown;
  for (int t : fit.terms)
    for (int j : data_.terms.columns(t)) {
      if (has_slope(j)) continue;
      const auto [first, end] = known_.equal_range(j);
      const auto usable = std::find_if(first, end, [&](const auto& entry) {
        return std::ranges::all_of(entry.second | std::views::keys, has_slope);
      });
      if (usable != end)
        found.emplace_back(usable->second).emplace_back(j, -1);
      else if (std::all_of(triangle_.column(j), triangle_.column(j) + triangle_.height(j),
                           [](double x) { return x == 0; }))
        found.push_back({{j, -1}});
      else
        unknown.push_back(j);
    }
  if (unknown.empty()) return found;

  std::vector<int> columns = fit.columns;
  columns.insert(columns.end(), unknown.begin(), unknown.end());
  factor_.load(triangle_, columns);
  for (int i = 0; i < fit.size(); ++i) factor_.eliminate(i);
  Vector parts(factor_.rank());
  for (int i = fit.size(); i < std::ssize(columns); ++i) {
    factor_.solve_sparsely(i, negligible_part, parts.data());
    Combination combination;
    for (int k = 0; k < factor_.rank(); ++k)
      if (parts[k] != 0) combination.emplace_back(columns[factor_.pivots()[k]], parts[k]);
    known_.emplace(columns[i], combination);
    found.emplace_back(std::move(combination)).emplace_back(columns[i], -1);
  }
  return found;
}

Fit MeanEffects::applied_to(const Fit& fit) {
  if (data_.factors.split && !lacks_a_cell_) return fit;
  std::vector<const Effects*> all;
  int order = 0;
  for (const Effects& effects : effects_)
    if (uses(fit, effects.factor, data_)) {
      all.push_back(&effects);
      order = std::max(order, effects.factor.order());
    }

  Solutions solutions{zero_solution(data_)};
  for (int k = 0; k < fit.size(); ++k)
    solutions[0][fit.columns[k]] = fit.coef[k] / training_.scale[fit.columns[k]];
  // With split factors nothing is open to choice: a dummy that was left out has an effect of zero.
  if (!data_.factors.split)
    solutions = training_solutions(solutions[0], dependencies(fit), training_, data_, all);
  for (; order > 0 && solutions.size() > 1; --order)
    solutions = least_deviating(solutions, all, order, factor_);
  Vector& solution = solutions[0];
  for (const Effects* effects : all)
    if (std::ranges::count(effects->shares, 0)) effects->fill_absent(solution);
  move_onto_columns(solution, data_);

  Fit result{fit.terms, {}, {}, fit.rss};
  for (int j = 0; j < triangle_.p; ++j)
    if (solution[j] != 0) {
      result.columns.push_back(j);
      result.coef.push_back(solution[j] * training_.scale[j]);
    }
  return result;
}

void give_mean_dummies(std::span<double> x, RowList rows, const StudyData& data,
                       const CellWeights& weights) {
  const int p = data.rows.x.columns;
  for (int f = 0; f < std::ssize(data.factors.terms); ++f) {
    const FactorTerm& factor = data.factors.terms[f];
    const Effects effects{factor, factor.columns[0], weights.shares(f)};
    if (factor.order() > 1 || std::ranges::count(effects.shares, 0) == 0) continue;
    for (int j : effects.place) {
      if (j >= p) continue;
      Vector dummy = zero_solution(data);
      dummy[j] = 1;
      effects.fill_absent(dummy);
      for (std::size_t i = 0; i < rows.size(); ++i)
        x[i * p + j] = dummy[effects.place[data.cell(f, rows[i])]];
    }
  }
}

}  // namespace leapwise
