#include "exact/dependence.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <random>
#include <set>
#include <utility>

namespace leapwise {
namespace {

// Coefficients below this are rounding noise or too small to trust a swap on.
constexpr double clear_coefficient = 1e-6;
// An exact dependency leaves more of a residual among few columns than it does among all.
constexpr double loose_residual = 5 * exact_residual;

bool are_twins(const Triangle& triangle, int a, int b) {
  double apart = 0, opposed = 0;
  for (int i = 0; i < triangle.rows; ++i) {
    const double x = triangle.column(a)[i], y = triangle.column(b)[i];
    apart += (x - y) * (x - y);
    opposed += (x + y) * (x + y);
  }
  return std::min(apart, opposed) <=
         std::pow(triangle.noise(a), 2) + std::pow(triangle.noise(b), 2);
}

}  // namespace

Dependence::Dependence(const Problem& problem, Runtime& runtime)
    : rank(std::min(problem.triangle.p, problem.triangle.rows)),
      triangle_(problem.triangle),
      terms_(problem.terms),
      max_size_(problem.max_size),
      tolerances_(triangle_.p + 1, strict_residual),
      in_doubt_(triangle_.p) {
  largest_size = rank;
  sure_width.assign(terms_.count(), 0);
  if (is_clearly_independent(triangle_)) {
    for (int t = 0; t < terms_.count(); ++t) sure_width[t] = terms_.width(t);
    return;
  }
  const bool sweeps = triangle_.p <= 2 * triangle_.rows + 64;
  // Among free terms of wide data, the strict tolerance is all that the search needs.
  const bool all_free = terms_.are_all_free();
  if (triangle_.upper || !all_free) std::ranges::fill(tolerances_, loose_residual);
  if (triangle_.upper || (sweeps && !all_free)) find_doubts(runtime);
  // Very wide data are too costly to sweep, so each term is asked about alone.
  for (int t = 0; !sweeps && !all_free && t < terms_.count(); ++t) {
    if (is_free(t)) continue;
    std::vector<int> columns;
    for (int held : terms_.closure({t}))
      std::ranges::copy(terms_.columns(held), std::back_inserter(columns));
    std::ranges::sort(columns);
    overcount += overcount_of(relations_among(triangle_, columns, runtime));
  }
  for (int t = 0; t < terms_.count(); ++t)
    if (is_swappable(t)) swappable_.push_back(terms_.columns(t)[0]);
  find_twins();
  sweeps ? find_circuits(runtime) : find_rank(runtime);
  if (!triangle_.upper && all_free && !circuits.empty()) {
    find_doubts(runtime);
    std::erase_if(circuits, [&](const Subset& circuit) {
      return !std::ranges::all_of(circuit, [&](int t) { return is_swappable(t); });
    });
  }
  largest_size = rank - (triangle_.upper ? lone_blurs_ : 0);
}

void Dependence::find_doubts(Runtime& runtime) {
  const std::vector<Relation> relations = relations_among(triangle_, runtime);
  needs_pivoting = std::ranges::any_of(relations, [](const Relation& relation) {
    return relation.is_exact || relation.may_be_blurred;
  });
  // Doubt spreads through every relation that shares a column with a doubtful one.
  for (bool grew = true; std::exchange(grew, false);)
    for (const Relation& relation : relations)
      if (!relation.is_plain ||
          std::ranges::any_of(relation.columns, [&](int j) { return in_doubt_[j]; }))
        for (int j : relation.columns) {
          grew |= !in_doubt_[j];
          in_doubt_[j] = true;
          tolerances_[j] = strict_residual;
        }
  for (const Relation& relation : relations)
    if (counts_as_blurred(relation)) {
      blurred.resize(triangle_.p);
      for (int j : relation.columns) blurred[j] = true;
    }
  if (blurred.empty()) return;
  overcount = overcount_of(relations);
  // A relation takes one from the size of every full model, unless it shares a column with another:
  // their difference may then be free of the noisy columns.
  std::vector<int> uses(triangle_.p);
  for (const Relation& relation : relations)
    for (int j : relation.columns) ++uses[j];
  for (const Relation& relation : relations)
    lone_blurs_ += relation.is_surely_blurred &&
                   std::ranges::all_of(relation.columns, [&](int j) { return uses[j] == 1; });
  const auto is_blurred = [&](const Relation& relation) { return counts_as_blurred(relation); };
  is_undecidable = overcount > 0 && std::ranges::count_if(relations, is_blurred) > lone_blurs_;
}

bool Dependence::counts_as_blurred(const Relation& relation) const {
  const bool is_only_loosely_exact = tolerances_[relation.columns[0]] == strict_residual &&
                                     relation.is_exact && !relation.is_strictly_exact;
  return (relation.may_be_blurred || is_only_loosely_exact) && relation.clear_parts <= max_size_;
}

// A free term whose column has no slope is idle, so only the columns of other terms can be counted
// in vain. Each needs a blurred relation, and must be the last column of some relation.
int Dependence::overcount_of(const std::vector<Relation>& relations) const {
  int blurs = 0, last_columns = 0;
  for (const Relation& relation : relations) {
    const int last = std::ranges::max(relation.columns);
    const auto is_bound = [&](int j) { return !is_free(terms_.of_column(j)); };
    blurs += counts_as_blurred(relation);
    if (relation.is_exact &&
        counts_as_blurred(relation))  // the last column may be one that it can spare
      last_columns += std::ranges::any_of(relation.columns, is_bound);
    else
      last_columns += is_bound(last) && (!relation.is_plain || in_doubt_[last]);
  }
  return std::min(blurs, last_columns);
}

// The rank matters only if the search can reach it, so a high one is not pursued.
void Dependence::find_rank(Runtime& runtime) {
  const double affordable = std::max(3.0, 5e8 / (double(triangle_.rows) * triangle_.p));
  const std::vector<int> columns = first_positions(triangle_.p);
  Factor factor(runtime.target);
  factor.load(exact(), columns);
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

bool Dependence::is_swappable(int t) const {
  return is_free(t) && !in_doubt_[terms_.columns(t)[0]];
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
      // The rank rule may allow a model with the quieter twin and not with the noisier.
      const double ratio = triangle_.noise(first) / triangle_.noise(keys[b].second);
      if (taken[b] || std::max(ratio, 1 / ratio) > sure_noise_ratio ||
          !are_twins(exact(), first, keys[b].second))
        continue;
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
  factor.load(exact(), columns);
  std::vector<bool> involved(triangle_.p);
  std::vector<double> coef(columns.size());
  factor.visit_strongest_first(first_positions(std::ssize(columns)), [&](int i) {
    if (runtime.stopped() || factor.eliminate(i)) return;
    involved[columns[i]] = true;
    factor.solve_sparsely(i, tolerances_[columns[i]], coef.data());
    double largest = 1;
    for (int k = 0; k < factor.rank(); ++k) largest = std::max(largest, std::abs(coef[k]));
    Subset circuit;
    bool clear = largest * clear_coefficient < 1;
    for (int k = 0; k < factor.rank(); ++k) {
      if (coef[k] == 0) continue;
      const int j = columns[factor.pivots()[k]], t = terms_.of_column(j);
      involved[j] = true;
      if (std::ranges::binary_search(terms_.forced(), t)) continue;
      clear &= is_swappable(t) && std::abs(coef[k]) > largest * clear_coefficient;
      circuit.push_back(t);
    }
    circuit.push_back(terms_.of_column(columns[i]));
    if (!clear || !is_swappable(circuit.back()) || circuit.size() == 1 || circuit.size() > 64)
      return;
    std::ranges::sort(circuit);
    circuits.push_back(std::move(circuit));
  });
  if (runtime.stopped()) return circuits.clear();
  rank = factor.rank();
  for (int j : columns) sure_width[terms_.of_column(j)] += !involved[j] && !in_doubt_[j];
}

// The first few, by the tie rule, of the models that swap one free term for a later one.
std::vector<Subset> Dependence::later_equivalents(const Fit& fit, Target target, int most) const {
  std::vector<int> columns = fit.columns;
  for (int j : swappable_)
    if (!std::ranges::binary_search(fit.terms, terms_.of_column(j))) columns.push_back(j);
  Factor factor(target);
  factor.load(exact(), columns);
  for (int i = 0; i < fit.size(); ++i) factor.eliminate(i);
  std::vector<std::pair<int, int>> swaps;  // minus the term that leaves, and the one that enters
  std::vector<double> coef(fit.size());
  for (int i = fit.size(); i < std::ssize(columns); ++i) {
    if (!factor.depends(i)) continue;
    factor.solve(i, factor.rank(), coef.data());
    for (int k = 0; k < factor.rank(); ++k) {
      const int j = columns[factor.pivots()[k]];
      if (j < columns[i] && is_swappable(terms_.of_column(j)) &&
          std::abs(coef[k]) > clear_coefficient)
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
