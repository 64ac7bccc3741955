#include "resample/absent_levels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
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

// The coefficients of one term's cells, on one of the numeric columns that it multiplies.
struct Effects {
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

Vector solution_of(std::span<const int> columns, const Vector& coef, const Standardized& training,
                   const StudyData& data) {
  Vector solution = zero_solution(data);
  for (std::size_t k = 0; k < columns.size(); ++k)
    solution[columns[k]] = coef[k] / training.scale[columns[k]];
  return solution;
}

// Step 1: all the effects that fit the training rows as well as `fit` does.
Solutions training_solutions(const Fit& fit, const Standardized& training, const StudyData& data,
                             const std::vector<Effects>& all, Factor& factor) {
  std::vector<int> columns;
  for (int t : fit.terms)
    for (int j : data.terms.columns(t)) columns.push_back(j);
  std::ranges::sort(columns);
  Solutions solutions = all_solutions(training.triangle, columns, factor);
  for (Vector& each : solutions) each = solution_of(columns, each, training, data);
  // A reference cell may take any effect, if the columns that stand for it take the opposite.
  for (const Effects& effects : all)
    for (int c = 0; c < effects.cells(); ++c)
      if (effects.shares[c] > 0 && effects.place[c] >= training.triangle.p) {
        Vector& direction = solutions.emplace_back(zero_solution(data));
        direction[effects.place[c]] = -1 / effects.length;
        move_onto_columns(direction, data);
        direction[effects.place[c]] = 1 / effects.length;
      }
  return solutions;
}

// Step 2, for the terms of one order. Deviations are linear in the solution, so regressing those of
// the solution on those of the directions says how much of each direction to subtract.
Solutions least_deviating(const Solutions& solutions, const std::vector<Effects>& all, int order,
                          Factor& factor) {
  const int directions = static_cast<int>(solutions.size()) - 1;
  Vector matrix;  // the solution comes last, as the response
  for (int i = 1; i <= directions + 1; ++i)
    for (const Effects& effects : all)
      if (effects.factor.order() == order)
        effects.append_deviations(solutions[i % solutions.size()], matrix);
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

Fit with_mean_effects(const Fit& fit, const Standardized& training, const StudyData& data,
                      const CellWeights& weights, Target target) {
  if (data.factors.split && !weights.lacks_a_cell()) return fit;
  std::vector<Effects> all;
  int order = 0;
  for (int f = 0; f < std::ssize(data.factors.terms); ++f) {
    const FactorTerm& factor = data.factors.terms[f];
    if (!uses(fit, factor, data)) continue;
    order = std::max(order, factor.order());
    for (const std::vector<int>& cells : factor.columns)
      all.push_back({factor, cells, weights.shares(f),
                     factor.numeric ? length_of(cells, training, data)
                                    : std::sqrt(training.totals.weight_sum)});
  }

  // With split factors nothing is open to choice: a dummy that was left out has an effect of zero.
  Factor factor(target);
  Solutions solutions = data.factors.split
                            ? Solutions{solution_of(fit.columns, fit.coef, training, data)}
                            : training_solutions(fit, training, data, all, factor);
  for (; order > 0 && solutions.size() > 1; --order)
    solutions = least_deviating(solutions, all, order, factor);
  Vector& solution = solutions[0];
  for (const Effects& effects : all) effects.fill_absent(solution);
  move_onto_columns(solution, data);

  Fit result{fit.terms, {}, {}, fit.rss};
  for (int j = 0; j < training.triangle.p; ++j)
    if (solution[j] != 0) {
      result.columns.push_back(j);
      result.coef.push_back(solution[j] * training.scale[j]);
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

CellWeights::CellWeights(const StudyData& data, RowList rows) : data_(data) {
  for (const FactorTerm& factor : data.factors.terms) cells_.emplace_back(factor.columns[0].size());
  add(rows, 1);
}

void CellWeights::add(RowList rows, int sign) {
  for (std::size_t f = 0; f < cells_.size(); ++f)
    for (std::int64_t row : rows) {
      Cell& cell = cells_[f].at(data_.cell(f, row));
      cell.rows += sign;
      cell.weight += sign * data_.rows.weight(row);
    }
}

std::vector<double> CellWeights::shares(int factor) const {
  Vector result;
  for (const Cell& cell : cells_[factor]) result.push_back(cell.rows ? std::abs(cell.weight) : 0);
  const double total = std::accumulate(result.begin(), result.end(), 0.0);
  for (double& share : result) share /= total;
  return result;
}

bool CellWeights::lacks_a_cell() const {
  return std::ranges::any_of(
      cells_, [](const auto& cells) { return std::ranges::count(cells, 0, &Cell::rows) > 0; });
}

}  // namespace leapwise
