// Builds a node from the triangle by orthogonal steps: at the start of a piece, and wherever
// columns are so nearly dependent that S or H has lost its digits.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "exact/tree/dependencies.hpp"
#include "exact/tree/workspace.hpp"

LEAPWISE_BEGIN_SIMD

// out = z'z, where column j of z is zero above row j - lag.
inline void fill_products(Workspace& w, const double* z, int rows, int width, int lag,
                          double* out) {
  for (int i = 0; i < width; i += 8) {
    const int from = std::clamp(i - lag, 0, rows);
    double* block = out + std::size_t(i) * width;
    eight_products(z, width, from, rows, i, i + 8, block);
    for (int q = 0; q < i; ++q)
      for (int k = 0; k < 8; ++k) out[std::size_t(q) * width + i + k] = block[k * width + q];
    w.spend(std::int64_t(rows - from + 8) * i);
  }
}

// Visits the positions of the factor in the order in which they are to be eliminated.
template <class Visit>
inline void visit_in_pivot_order(Workspace& w, const std::vector<int>& positions, Visit visit) {
  if (w.blur.needs_pivoting) return w.factor.visit_strongest_first(positions, visit);
  for (int position : positions) visit(position);
}

// Loads the forced columns, then `extra`, and eliminates the forced. Returns their number.
inline int eliminate_forced(Workspace& w, std::span<const int> extra) {
  std::vector<int> columns;
  for (int t : w.decisions.forced())
    for (int j : w.terms.columns(t)) columns.push_back(j);
  std::sort(columns.begin(), columns.end());
  const int count = static_cast<int>(columns.size());
  columns.insert(columns.end(), extra.begin(), extra.end());
  w.factor.load(w.triangle, columns);
  visit_in_pivot_order(w, first_positions(count), [&](int i) {
    w.factor.eliminate(i);
    w.spend(std::ssize(columns) * w.triangle.rows / 8);
  });
  return count;
}

// Where each candidate is in the factor, and the length of its residual given F.
struct Residuals {
  std::vector<int> position;
  std::vector<double> length;
  int response;
};

inline void build_additions(Workspace& w, Node& node, const Residuals& of) {
  const Factor& factor = w.factor;
  const int width = node.width, rows = factor.rows() - node.forced;
  const double* y = factor.column(of.response) + node.forced;
  const double rss = dot(y, y, rows);
  node.add.rss = rss * (1 - w.shift);
  node.all_tie |= rss <= w.board.exact_loss;
  node.add.rss_floor = node.all_tie
                           ? -infinity
                           : std::max(rss * tuning::shifts_in_rss * w.shift, w.board.exact_loss);
  // S scales short residuals up, noise and all. A lone column that adds nothing is in no model
  // anyway, but one that a wide term or a rule brings in must not count towards the size.
  node.add.least_pivot = -infinity;
  if ((w.terms.has_groups() || w.terms.has_rules()) && node.m > 0)
    node.add.least_pivot = std::pow(tuning::short_residual / std::ranges::min(of.length), 2);

  const bool stored = width <= (node.room() <= 2  ? tuning::widest_stored_for_pairs
                                : w.is_estimating ? tuning::widest_inverse
                                                  : tuning::widest_stored);
  node.add.c = w.arena.take(width);
  node.add.s_diag = w.arena.take(width);
  node.add.S = {};
  if (stored)
    node.add.S.allocate(w.arena, width);
  else
    node.add.S.allocate_pending(w.arena, width, std::clamp(node.room(), 0, rows) + 2);
  const Arena::Mark mark = w.arena.mark();
  double* z = w.arena.take(std::size_t(rows) * width);
  for (int i = 0; i < width; ++i) {
    const bool real = i < node.m;
    const double* x = factor.column(of.position[real ? i : 0]) + node.forced;
    const double scale = real ? 1 / of.length[i] : 0;
    for (int r = 0; r < rows; ++r) z[std::size_t(r) * width + i] = scale * x[r];
    node.add.c[i] = real ? scale * dot(x, y, rows) : absent;
    node.add.s_diag[i] = 1 - w.shift;
    w.spend(rows);
  }
  node.add.S.factor = z;
  node.add.S.factor_rows = rows;
  if (!stored) return;
  fill_products(w, z, rows, width, width, node.add.S.base);
  for (int i = 0; i < width; ++i) node.add.S.base[std::size_t(i) * width + i] = absent;
  w.arena.release(mark);
}

// The candidates that are independent given F, and the others with the rank when each was met.
struct Basis {
  std::vector<int> members;
  std::vector<std::pair<int, int>> dependents;
};

inline Basis eliminate_candidates(Workspace& w, const Node& node, const Residuals& of) {
  Basis basis;
  basis.members.reserve(node.m);
  visit_in_pivot_order(w, of.position, [&](int position) {
    const int j = int(std::ranges::lower_bound(of.position, position) - of.position.begin());
    if (w.factor.eliminate(position))
      basis.members.push_back(j);
    else
      basis.dependents.emplace_back(j, w.factor.rank());
    w.spend(std::int64_t(node.m) * (w.triangle.upper ? 8 : w.factor.rows()) / 8);
  });
  return basis;
}

// H = U U', where U is the inverse of the candidates' block T of the factor. U is found from T U =
// I. Found from U T = I, its errors could be as large as the condition number squared.
inline void build_inverse(Workspace& w, Node& node, const Residuals& of, const Basis& basis) {
  const int width = node.width, rank = static_cast<int>(basis.members.size());
  node.drop.H.allocate(w.arena, width);
  const Arena::Mark mark = w.arena.mark();
  const std::size_t entries = std::size_t(rank) * width;
  double *u = w.arena.take(entries), *transposed = w.arena.take(entries);
  const double** t = w.arena.take<const double*>(rank);  // by column
  for (int k = 0; k < rank; ++k)
    t[k] = w.factor.column(of.position[basis.members[k]]) + node.forced;
  std::fill_n(u, entries, 0.0);
  std::fill_n(transposed, entries, 0.0);
  for (int i = rank - 1; i >= 0; --i) {
    double* row = u + std::size_t(i) * width;
    const double scale = 1 / t[i][i];
    combine_rows(
        rank - 1 - i, i & -lanes, padded(rank), [=](int k) { return t[i + 1 + k][i]; },
        [=](int k) { return row + std::size_t(k + 1) * width; },
        [=](int q, Vec total) { store(row + q, -scale * total); });
    row[i] = scale;
    const int j = basis.members[i];
    for (int k = i; k < rank; ++k) transposed[std::size_t(k) * width + j] = row[k] * of.length[j];
    w.spend(std::int64_t(rank - i) * width / 8);
  }
  const int lag = std::ranges::is_sorted(basis.members) ? node.m - rank : width;
  fill_products(w, transposed, rank, width, lag, node.drop.H.base);
  w.arena.release(mark);
}

inline void build_deletions(Workspace& w, Node& node, const Residuals& of) {
  const Basis basis = eliminate_candidates(w, node, of);
  const int width = node.width;
  Deletions& drop = node.drop;
  drop.rank_limit = w.factor.rank();
  build_inverse(w, node, of, basis);

  // The coefficients of a column of the factor on the first `rank` pivots, in the node's units.
  std::vector<double> coef(w.factor.rank());
  const auto solve = [&](int position, int rank, double* out) {
    std::fill_n(out, width, 0.0);
    w.factor.solve(position, rank, coef.data());
    for (int k = node.forced; k < rank; ++k) {
      const int j = basis.members[k - node.forced];
      out[j] = coef[k] * of.length[j];
    }
  };
  // By substitution: a product with the inverse would give a column that is not needed a cost.
  solve(of.response, w.factor.rank(), drop.beta = w.arena.take(width));
  std::fill(drop.beta + node.m, drop.beta + width, absent);
  node.nulls.count = static_cast<int>(basis.dependents.size());
  node.nulls.vectors = w.arena.take(std::size_t(node.nulls.count) * width);
  for (int i = 0; i < node.nulls.count; ++i) {
    const auto [j, met_at] = basis.dependents[i];
    solve(of.position[j], met_at, node.null(i));
    node.null(i)[j] = -of.length[j];
    normalise_null(node, node.null(i));
  }

  double* floor = w.arena.take(width);
  drop.h_floor = floor;
  drop.h_diag = w.arena.take(width);
  for (int j = 0; j < width; ++j) {
    drop.h_diag[j] = drop.H.base[std::size_t(j) * width + j] *= 1 + w.shift;
    floor[j] = w.small_pivot * drop.h_diag[j];
  }

  // Rounding moves the residual's length by at most e, and the inverse by a share that grows with
  // its trace. For any s > 0, (x + e)² <= (1 + s) x² + (1 + 1/s) e².
  double trace = 0, beta_squares = 1;
  for (int j = 0; j < node.m; ++j) {
    const double squares = of.length[j] * of.length[j];
    trace += drop.h_diag[j] / squares;
    beta_squares += drop.beta[j] * drop.beta[j] / squares;
  }
  const double rss = w.factor.residual_squares(of.response);
  const double e = tuning::factor_rounding * std::sqrt(beta_squares);
  const double inversion = tuning::factor_rounding * std::sqrt(trace);
  const double s = std::min(e / std::sqrt(rss), std::max(inversion, tuning::least_stretch));
  drop.rss = rss - (1 + 1 / s) * e * e;
  drop.slack = 1 + s + inversion;
}

// The tree counts a column that depends on F only through a blur, but no allowed model holds it.
inline void exclude_idle_terms(Workspace& w) {
  Subset forced = w.decisions.forced();
  std::ranges::sort(forced);
  for (int t = 0; t < w.terms.count(); ++t)
    if (w.is_open(t) && w.blur.columns[w.terms.columns(t)[0]] && w.terms.is_free(t)) {
      if (w.judge.adds_nothing(t, forced)) w.decisions.exclude(t);
      w.spend(2 * work_of_fit(w, int(forced.size())));
    }
}

// Keeps the node's sizes and rank_limit, and takes its terms from the decisions.
[[gnu::noinline]] inline void rebuild(Workspace& w, Node& node) {
  w.arena.release(node.mark);
  if (!w.blur.columns.empty() && !w.overcount) exclude_idle_terms(w);
  std::vector<int> columns;
  columns.reserve(w.triangle.p);
  for (int t = 0; t < w.terms.count(); ++t)
    if (w.is_open(t))
      for (int j : w.terms.columns(t)) columns.push_back(j);
  const int first = eliminate_forced(w, columns);
  Residuals of{{}, {}, first + static_cast<int>(columns.size())};
  of.position.reserve(columns.size());
  of.length.reserve(columns.size());
  int* column_at = w.arena.take<int>(columns.size() + 1);
  for (int i = first; i < of.response; ++i) {
    if (w.factor.depends(i)) continue;
    column_at[of.position.size()] = columns[i - first];
    of.position.push_back(i);
    of.length.push_back(std::sqrt(w.factor.residual_squares(i)));
  }
  node.column = column_at;
  node.forced = w.factor.rank();
  node.m = static_cast<int>(of.position.size());
  node.width = padded(node.m);
  node.nulls = {};
  node.dual.exists = false;
  node.dual.K = {};
  build_additions(w, node, of);

  const int dependencies = node.top() - node.drop.rank_limit;
  node.drop.has_inverse = !node.all_tie && node.add.S.base && node.m > 0 &&
                          node.width <= tuning::widest_inverse && node.room() > 2 &&
                          dependencies <= std::max<double>(tuning::most_dependencies,
                                                           tuning::most_dependent_share * node.m);
  node.drop.rss = node.drop.least_rss();
  node.drop.slack = 1;
  if (node.drop.has_inverse) build_deletions(w, node, of);
}

LEAPWISE_END_SIMD
