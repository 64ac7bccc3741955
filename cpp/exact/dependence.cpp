#include "exact/dependence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>
#include <utility>

namespace leapwise {
namespace {

// Coefficients below this are rounding noise or too small to trust a swap on.
constexpr double clear_coefficient = 1e-6;

bool is_clearly_independent(const Triangle& triangle) {
  if (!triangle.upper || triangle.rows < triangle.p) return false;
  for (int j = 0; j < triangle.p; ++j)
    if (std::abs(triangle.column(j)[j]) <= rank_tolerance) return false;
  return true;
}

bool are_twins(const Triangle& triangle, int a, int b) {
  double apart = 0, opposed = 0;
  for (int i = 0; i < triangle.rows; ++i) {
    const double x = triangle.column(a)[i], y = triangle.column(b)[i];
    apart += (x - y) * (x - y);
    opposed += (x + y) * (x + y);
  }
  return std::min(apart, opposed) <= rank_squares;
}

}  // namespace

Dependence::Dependence(const Problem& problem, Runtime& runtime)
    : rank(std::min(problem.triangle.p, problem.triangle.rows)),
      triangle_(problem.triangle),
      terms_(problem.terms),
      max_size_(problem.max_size) {
  sure_width.assign(terms_.count(), 0);
  if (is_clearly_independent(triangle_)) {
    for (int t = 0; t < terms_.count(); ++t) sure_width[t] = terms_.width(t);
  } else {
    for (int t = 0; t < terms_.count(); ++t)
      if (is_free(t)) swappable_.push_back(terms_.columns(t)[0]);
    find_twins();
    triangle_.p <= 2 * triangle_.rows + 64 ? find_circuits(runtime) : find_rank(runtime);
  }
}

// The rank matters only if the search can reach it, so a high one is not pursued.
void Dependence::find_rank(Runtime& runtime) {
  const double affordable = std::max(3.0, 5e8 / (double(triangle_.rows) * triangle_.p));
  std::vector<int> columns(triangle_.p);
  std::iota(columns.begin(), columns.end(), 0);
  Factor factor(runtime.target);
  factor.load(triangle_, columns);
  for (int j : columns)
    if (factor.eliminate(j) &&
        (factor.rank() > std::min<double>(max_size_, affordable) || runtime.stopped()))
      return;
  rank = factor.rank();
}

bool Dependence::is_free(int t) const {
  return terms_.width(t) == 1 && terms_.needs(t).empty() && terms_.needed_by(t).empty() &&
         terms_.rivals(t).empty() && !std::ranges::binary_search(terms_.forced(), t);
}

// Twins have the same projection on a random direction, up to sign, so sorting finds them.
void Dependence::find_twins() {
  std::minstd_rand random;
  std::vector<double> direction(triangle_.rows);
  for (double& x : direction)
    x = (random() / double(random.max()) - 0.5) / std::sqrt(triangle_.rows);
  std::vector<std::pair<double, int>> keys;
  for (int j : swappable_) {
    const double* x = triangle_.column(j);
    if (std::all_of(x, x + triangle_.rows, [](double entry) { return entry == 0; }))
      redundant.push_back(terms_.of_column(j));
    else
      keys.emplace_back(std::abs(std::inner_product(x, x + triangle_.rows, direction.data(), 0.0)),
                        j);
  }
  std::ranges::sort(keys);
  std::vector<bool> taken(keys.size());
  for (std::size_t a = 0; a < keys.size(); ++a) {
    if (taken[a]) continue;
    int first = keys[a].second;
    for (std::size_t b = a + 1; b < keys.size() && keys[b].first - keys[a].first <= rank_tolerance;
         ++b) {
      if (taken[b] || !are_twins(triangle_, first, keys[b].second)) continue;
      taken[b] = true;
      redundant.push_back(terms_.of_column(std::max(first, keys[b].second)));
      first = std::min(first, keys[b].second);
    }
  }
  std::ranges::sort(redundant);
}

void Dependence::find_circuits(Runtime& runtime) {
  std::vector<int> columns;
  for (int j = 0; j < triangle_.p; ++j)
    if (!std::ranges::binary_search(redundant, terms_.of_column(j))) columns.push_back(j);
  Factor factor(runtime.target);
  factor.load(triangle_, columns);
  std::vector<bool> involved(triangle_.p);
  std::vector<double> coef(columns.size());
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (runtime.stopped()) return;
    if (factor.eliminate(i)) continue;
    involved[columns[i]] = true;
    factor.solve(i, factor.rank(), coef.data());
    Subset circuit;
    bool clear = true;
    for (int k = 0; k < factor.rank(); ++k) {
      if (std::abs(coef[k]) <= rank_tolerance) continue;
      const int j = columns[factor.pivots()[k]], t = terms_.of_column(j);
      involved[j] = true;
      if (std::ranges::binary_search(terms_.forced(), t)) continue;
      clear &= is_free(t) && std::abs(coef[k]) > clear_coefficient;
      circuit.push_back(t);
    }
    circuit.push_back(terms_.of_column(columns[i]));
    if (clear && is_free(circuit.back()) && circuit.size() > 1 && std::ssize(circuit) <= 64)
      circuits.push_back(std::move(circuit));
  }
  rank = factor.rank();
  for (int j : columns) sure_width[terms_.of_column(j)] += !involved[j];
}

// The first few, by the tie rule, of the models that swap one free term for a later one.
std::vector<Subset> Dependence::later_equivalents(const Fit& fit, Target target, int most) const {
  std::vector<int> columns = fit.columns;
  for (int j : swappable_)
    if (!std::ranges::binary_search(fit.terms, terms_.of_column(j))) columns.push_back(j);
  Factor factor(target);
  factor.load(triangle_, columns);
  for (int i = 0; i < fit.size(); ++i) factor.eliminate(i);
  std::vector<std::pair<int, int>> swaps;  // minus the term that leaves, and the one that enters
  std::vector<double> coef(fit.size());
  for (int i = fit.size(); i < std::ssize(columns); ++i) {
    if (!factor.depends(i)) continue;
    factor.solve(i, factor.rank(), coef.data());
    for (int k = 0; k < factor.rank(); ++k) {
      const int j = columns[factor.pivots()[k]];
      if (j < columns[i] && is_free(terms_.of_column(j)) && std::abs(coef[k]) > clear_coefficient)
        swaps.emplace_back(-terms_.of_column(j), terms_.of_column(columns[i]));
    }
  }
  std::ranges::sort(swaps);
  swaps.resize(std::min<std::size_t>(swaps.size(), most));
  std::vector<Subset> models;
  for (auto [leaves, enters] : swaps) {
    Subset model = fit.terms;
    std::erase(model, -leaves);
    model.insert(std::ranges::lower_bound(model, enters), enters);
    models.push_back(std::move(model));
  }
  return models;
}

// Every basis of a span is reached from the first by swaps to later columns.
bool Dependence::offer_equivalents(Leaderboard& board, Judge& judge,
                                   const std::vector<double>& open_bounds, Runtime& runtime) const {
  if (redundant.empty() && circuits.empty()) return true;
  const int most = board.goal().within > 0 ? max_models : board.goal().n_best + 1;
  const double start = runtime.seconds();
  std::set<Subset> expanded;
  for (bool grew = true; std::exchange(grew, false);)
    for (const Entry& entry : board.standings()) {
      if (runtime.stopped() && runtime.seconds() > start + 0.05) return false;
      if (open_bounds[entry.fit.size()] < entry.fit.rss || !expanded.insert(entry.fit.terms).second)
        continue;
      for (Subset& model : later_equivalents(entry.fit, runtime.target, most))
        grew |= judge.offer(std::move(model), entry.fit.size(), entry.fit.rss);
    }
  return true;
}

}  // namespace leapwise
