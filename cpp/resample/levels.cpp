#include "resample/levels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace leapwise {
namespace {

using Vector = std::vector<double>;

// Differences of effects are of order 1 and carry the rounding of a solve. Scaled by this, those
// under 1e-7 fall below the rank tolerance.
constexpr double noise_scale = rank_tolerance / 1e-7;

bool uses(const Fit& fit, const FactorTerm& factor) {
  return factor.is_split() || std::ranges::binary_search(fit.terms, factor.term);
}

// Least squares of the response on some columns. The first vector is a solution, and the rest are
// the directions in which it can move without changing the fit.
std::vector<Vector> all_solutions(const Triangle& matrix, std::span<const int> columns,
                                  Factor& factor) {
  const int count = static_cast<int>(columns.size());
  const auto on_pivots = [&](int position) {
    Vector dense(factor.rank()), spread(count);
    factor.solve(position, factor.rank(), dense.data());
    for (int k = 0; k < factor.rank(); ++k) spread[factor.pivots()[k]] = dense[k];
    return spread;
  };
  std::vector<Vector> found(1);
  factor.load(matrix, columns);
  for (int i = 0; i < count; ++i)
    if (!factor.eliminate(i)) found.emplace_back(on_pivots(i))[i] = -1;
  found[0] = on_pivots(count);
  return found;
}

// One numeric part of a factor term. A solution holds the coefficients of the model's columns,
// and after them an entry for each reference cell.
struct Effects {
  const FactorTerm& factor;
  const std::vector<Combination>& columns;
  Vector shares;
  double length;
  std::vector<int> positions = {};
  Vector units = {};  // effect = unit × entry, on a scale common to all parts

  int cells() const { return static_cast<int>(shares.size()); }
  double of(const Vector& solution, int cell) const {
    return units[cell] * solution[positions[cell]];
  }
  double mean(const Vector& solution) const {
    double total = 0;
    for (int cell = 0; cell < cells(); ++cell) total += shares[cell] * of(solution, cell);
    return total;
  }
  void append_deviations(const Vector& solution, Vector& out) const {
    const double centre = mean(solution);
    for (int cell = 0; cell < cells(); ++cell)
      if (shares[cell] > 0)
        out.push_back(noise_scale * std::sqrt(shares[cell]) * (of(solution, cell) - centre));
  }
  // An empty cell gets the mean of all, and an absent level the mean over its factor's levels.
  void fill_absent(Vector& solution) const {
    const auto set = [&](int cell, double to) { solution[positions[cell]] = to / units[cell]; };
    const double centre = mean(solution);
    for (int cell = 0; cell < cells(); ++cell)
      if (shares[cell] == 0) set(cell, centre);
    int stride = 1;
    for (int levels : factor.levels) {
      Vector margin(levels), means(cells());
      const auto level = [&](int cell) { return cell / stride % levels; };
      const auto first = [&](int cell) { return cell - level(cell) * stride; };
      for (int cell = 0; cell < cells(); ++cell) margin[level(cell)] += shares[cell];
      for (int cell = 0; cell < cells(); ++cell)
        means[first(cell)] += margin[level(cell)] * of(solution, cell);
      for (int cell = 0; cell < cells(); ++cell)
        if (margin[level(cell)] == 0) set(cell, means[first(cell)]);
      stride *= levels;
    }
  }
};

// Those of the fit's terms, and any others that a split factor's cells are made of.
std::vector<int> all_columns(const Fit& fit, const Terms& terms,
                             std::span<const FactorTerm> factors) {
  std::vector<int> columns;
  for (int t : fit.terms)
    for (int j : terms.columns(t)) columns.push_back(j);
  for (const FactorTerm& factor : factors)
    if (factor.is_split())
      for (const std::vector<Combination>& part : factor.columns)
        for (const Combination& cell : part)
          for (auto [j, multiple] : cell) columns.push_back(j);
  std::ranges::sort(columns);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  return columns;
}

int position_of(const Fit& fit, int column) {
  const auto at = std::ranges::lower_bound(fit.columns, column);
  if (at == fit.columns.end() || *at != column)
    throw std::invalid_argument("an interaction is in a model without the terms that it needs");
  return static_cast<int>(at - fit.columns.begin());
}

// The length of a numeric part before it is divided among the cells.
double length_of(const FactorTerm& factor, const std::vector<Combination>& part,
                 const Standardized& training) {
  const double root = std::sqrt(training.totals.weight_sum);
  if (!factor.numeric) return root;
  Vector sum(training.triangle.rows + 1);  // the mean comes last
  for (const Combination& cell : part)
    for (auto [j, multiple] : cell) {
      for (int i = 0; i < training.triangle.height(j); ++i)
        sum[i] += multiple * training.scale[j] * training.triangle.column(j)[i];
      sum.back() += multiple * root * training.mean[j].value();
    }
  double length = 0;
  for (double x : sum) length = std::hypot(length, x);
  return length > 0 ? length : 1;
}

// Adds to `entries` one for each reference cell.
std::vector<Effects> effects_of(const Fit& fit, const Standardized& training,
                                std::span<const FactorTerm> factors, const CellWeights& weights,
                                int& entries) {
  std::vector<Effects> all;
  for (int f = 0; f < std::ssize(factors); ++f) {
    if (!uses(fit, factors[f])) continue;
    for (const std::vector<Combination>& part : factors[f].columns) {
      Effects effects{factors[f], part, weights.shares(f), length_of(factors[f], part, training)};
      for (int cell = 0; cell < effects.cells(); ++cell) {
        const bool reference = factors[f].is_reference[cell];
        const int j = reference ? -1 : part[cell].front().first;
        effects.positions.push_back(reference ? entries++ : position_of(fit, j));
        effects.units.push_back(reference ? 1 : effects.length / training.scale[j]);
      }
      all.push_back(std::move(effects));
    }
  }
  return all;
}

// Moves the effect of a reference cell onto the model's columns, which changes no prediction.
void pass_on(const Effects& effects, int cell, const Fit& fit, const Standardized& training,
             Vector& solution) {
  const double effect = std::exchange(solution[effects.positions[cell]], 0);
  for (auto [j, multiple] : effects.columns[cell])
    solution[position_of(fit, j)] += effect * multiple * training.scale[j] / effects.length;
}

// Absent cells are bound by nothing and get no direction here: they are filled in at the end.
std::vector<Vector> training_solutions(const Fit& fit, const Standardized& training,
                                       const std::vector<Effects>& all, int entries,
                                       Factor& factor) {
  std::vector<Vector> solutions = all_solutions(training.triangle, fit.columns, factor);
  for (Vector& solution : solutions) solution.resize(entries);
  for (const Effects& effects : all)
    for (int cell = 0; cell < effects.cells(); ++cell) {
      const int at = effects.positions[cell];
      if (effects.shares[cell] == 0) {
        for (Vector& solution : solutions) solution[at] = 0;
      } else if (effects.factor.is_reference[cell]) {
        Vector& direction = solutions.emplace_back(entries);
        direction[at] = 1;
        pass_on(effects, cell, fit, training, direction);
        direction[at] = -1;
      }
    }
  const auto is_zero = [](const Vector& v) { return std::ranges::count(v, 0) == std::ssize(v); };
  solutions.erase(std::remove_if(solutions.begin() + 1, solutions.end(), is_zero), solutions.end());
  return solutions;
}

// Those of the solutions in which the effects of one order deviate least.
std::vector<Vector> narrowed(const std::vector<Vector>& solutions, const std::vector<Effects>& all,
                             int order, Factor& factor) {
  const int free = static_cast<int>(solutions.size()) - 1;
  Vector matrix;  // the deviations of each direction, and last those of the solution
  for (int i = 1; i <= free + 1; ++i)
    for (const Effects& effects : all)
      if (effects.factor.order() == order)
        effects.append_deviations(solutions[i % (free + 1)], matrix);
  if (matrix.empty()) return solutions;
  const int rows = static_cast<int>(matrix.size() / solutions.size());
  std::vector<int> columns(free);
  std::iota(columns.begin(), columns.end(), 0);

  std::vector<Vector> result;
  for (const Vector& mix :
       all_solutions({matrix.data(), rows, free, rows, false}, columns, factor)) {
    Vector sum = result.empty() ? solutions[0] : Vector(solutions[0].size());
    for (int i = 0; i < free; ++i)
      if (mix[i] != 0)
        for (std::size_t k = 0; k < sum.size(); ++k) sum[k] -= mix[i] * solutions[i + 1][k];
    result.push_back(std::move(sum));
  }
  return result;
}

}  // namespace

CellWeights::CellWeights(std::span<const FactorTerm> factors) : factors_(factors) {
  for (const FactorTerm& factor : factors) cells_.emplace_back(factor.is_reference.size());
}

void CellWeights::add(const Rows& rows, int sign) {
  for (std::size_t f = 0; f < factors_.size(); ++f)
    for (std::int64_t i = 0; i < rows.count; ++i) {
      Cell& cell = cells_[f].at(factors_[f].cell_of_row[rows.row(i)]);
      cell.rows += sign;
      cell.weight += sign * rows.weight(rows.row(i));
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

bool needs_settling(const Fit& fit, const Terms& terms, std::span<const FactorTerm> factors) {
  if (!factors.empty() && factors.front().is_split()) return true;
  int width = 0;
  for (int t : fit.terms) width += terms.width(t);
  return width > fit.size() &&
         std::ranges::any_of(factors, [&](const FactorTerm& factor) { return uses(fit, factor); });
}

Fit settled(const Fit& fit, const Standardized& training, const Terms& terms,
            std::span<const FactorTerm> factors, const CellWeights& weights, Target target) {
  const bool split = factors.front().is_split();
  if (split && !weights.lacks_a_cell()) return fit;
  Fit result = fit;
  result.columns = all_columns(fit, terms, factors);
  int entries = result.size();
  const std::vector<Effects> all = effects_of(result, training, factors, weights, entries);

  if (split) {  // a dummy that the search left out has an effect of zero
    result.coef.assign(entries, 0);
    for (int k = 0; k < fit.size(); ++k)
      result.coef[position_of(result, fit.columns[k])] = fit.coef[k];
  } else {
    Factor factor(target);
    std::vector<Vector> solutions = training_solutions(result, training, all, entries, factor);
    int order = 0;
    for (const Effects& effects : all) order = std::max(order, effects.factor.order());
    for (; order > 0 && solutions.size() > 1; --order)
      solutions = narrowed(solutions, all, order, factor);
    result.coef = std::move(solutions[0]);
  }
  for (const Effects& effects : all) effects.fill_absent(result.coef);
  for (const Effects& effects : all)
    for (int cell = 0; cell < effects.cells(); ++cell)
      if (effects.factor.is_reference[cell]) pass_on(effects, cell, result, training, result.coef);
  result.coef.resize(result.size());
  return result;
}

}  // namespace leapwise
