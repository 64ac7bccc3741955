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

// out[i][q] = sum over r of z[r][first + i] z[r][q], for i < 8 and q < length.
inline void eight_products(const double* z, std::size_t width, int from, int to, int first,
                           int length, double* out) {
  constexpr int across = lanes == 8 ? 2 : 1;
  const auto block = [&]<int Across>(int q) {
    Vec sums[8][Across] = {};
    for (const double *row = z + from * width, *end = z + to * width; row < end; row += width)
      for (int a = 0; a < Across; ++a) {
        const Vec x = load(row + q + a * lanes);
        for (int i = 0; i < 8; ++i) sums[i][a] += row[first + i] * x;
      }
    for (int i = 0; i < 8; ++i)
      for (int a = 0; a < Across; ++a) store(out + i * width + q + a * lanes, sums[i][a]);
  };
  int q = 0;
  for (; q + across * lanes <= length; q += across * lanes) block.template operator()<across>(q);
  if (q < length) block.template operator()<1>(q);
}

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
inline int eliminate_forced(Workspace& w, std::span<const int> extra, const Triangle& triangle) {
  std::vector<int> columns;
  for (int t : w.decisions.forced())
    for (int j : w.terms.columns(t)) columns.push_back(j);
  std::sort(columns.begin(), columns.end());
  const int count = static_cast<int>(columns.size());
  columns.insert(columns.end(), extra.begin(), extra.end());
  w.factor.load(triangle, columns);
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

// Fills in all but S and c. `shortest` is the least length of a candidate's residual.
inline void start_additions(Workspace& w, Node& node, double rss, double shortest) {
  node.add.rss = rss * (1 - w.shift);
  node.all_tie |= rss <= w.board.exact_loss;
  node.add.rss_floor = node.all_tie
                           ? -infinity
                           : std::max(rss * tuning::shifts_in_rss * w.shift, w.board.exact_loss);
  // S scales short residuals up, noise and all. A lone column that adds nothing is in no model
  // anyway, but one that a wide term or a rule brings in must not count towards the size.
  node.add.least_pivot = -infinity;
  if (w.terms.has_groups() || w.terms.has_rules())
    node.add.least_pivot = std::pow(tuning::short_residual / shortest, 2);
  node.add.c = w.arena.take(node.width);
  node.add.s_diag = w.arena.take(node.width);
  std::fill_n(node.add.c, node.width, absent);
  std::fill_n(node.add.s_diag, node.width, 1 - w.shift);
  node.add.S = {};
}

inline int rows_to_keep(const Workspace& w, int width) {
  const double affordable =
      tuning::kept_rows_share * w.memory / (sizeof(double) * std::max(width, 1));
  return w.is_testing
             ? 5
             : int(std::clamp<double>(affordable, tuning::least_kept_rows, tuning::most_kept_rows));
}

// Its updates are never applied, so there is a slot for each column that may yet be forced.
inline void leave_unstored(Workspace& w, Node& node, ColumnProducts& products) {
  node.add.S.products = &products;
  node.add.S.allocate_pending(w.arena, node.width, std::max(node.room(), 0) + 2);
}

inline void start_gains(Workspace& w, Node& node, const double* units) {
  node.gains = new (w.arena.take<GainState>(1)) GainState{.units = units, .began_at = w.work};
}

inline void build_additions(Workspace& w, Node& node, const Residuals& of) {
  const Factor& factor = w.factor;
  const int width = node.width, rows = factor.rows() - node.forced;
  const double* y = factor.column(of.response) + node.forced;
  start_additions(w, node, dot(y, y, rows), node.m ? std::ranges::min(of.length) : 1);
  node.add.S.allocate(w.arena, width);
  const Arena::Mark mark = w.arena.mark();
  double* z = w.arena.take(std::size_t(rows) * width);
  for (int i = 0; i < width; ++i) {
    const bool real = i < node.m;
    const double* x = factor.column(of.position[real ? i : 0]) + node.forced;
    const double scale = real ? 1 / of.length[i] : 0;
    for (int r = 0; r < rows; ++r) z[std::size_t(r) * width + i] = scale * x[r];
    if (real) node.add.c[i] = scale * dot(x, y, rows);
    w.spend(rows);
  }
  fill_products(w, z, rows, width, width, node.add.S.base);
  for (int i = 0; i < width; ++i) node.add.S.base[std::size_t(i) * width + i] = absent;
  w.arena.release(mark);
}

// For many candidates: keeps their residuals given F, and leaves S to be computed from those. They
// pass through the factor a few at a time, and without their own penalty rows, which F leaves
// alone.
inline void build_unstored(Workspace& w, Node& node, std::span<const int> columns) {
  if (!w.walks_alone && double(sizeof(double) * columns.size()) * w.triangle.rows > w.memory) {
    w.commons.must_walk_alone = true;
    throw Pause();
  }
  Triangle triangle = w.triangle;
  std::vector<int> penalty_terms(triangle.p, -1);
  for (int t : w.decisions.forced())
    for (int j : w.terms.columns(t)) penalty_terms[j] = w.triangle.penalty_term(j);
  triangle.penalty_terms = penalty_terms.data();
  const int response = eliminate_forced(w, {}, triangle);
  node.forced = w.factor.rank();
  const int rows = w.factor.rows() - node.forced;
  const std::size_t count = columns.size();
  double* y = std::copy_n(w.factor.column(response) + node.forced, rows, w.arena.take(rows)) - rows;
  double *residuals = w.arena.take(count * rows), *scale = w.arena.take(count);
  double* units = w.arena.take(triangle.p);
  int *column = w.arena.take<int>(count + 1), *source = w.arena.take<int>(count);
  double shortest = 1;
  int m = 0;
  for (std::size_t from = 0; from < count; from += tuning::columns_per_load) {
    const auto some =
        columns.subspan(from, std::min<std::size_t>(tuning::columns_per_load, count - from));
    const int first = eliminate_forced(w, some, triangle);
    for (int i = 0; i < std::ssize(some); ++i) {
      const double* x = triangle.column(some[i]);
      const double penalty = triangle.ridge * dot(x, x, triangle.height(some[i]));
      if (penalty == 0 && w.factor.depends(first + i)) continue;
      std::copy_n(w.factor.column(first + i) + node.forced, rows,
                  residuals + std::size_t(m) * rows);
      const double length = std::sqrt(w.factor.residual_squares(first + i) + penalty);
      shortest = std::min(shortest, length);
      units[column[m] = some[i]] = scale[m] = 1 / length;
      source[m] = m;
      ++m;
    }
  }
  node.column = column;
  node.m = m;
  node.width = padded(m);
  start_additions(w, node, dot(y, y, rows), shortest);
  for (int i = 0; i < m; ++i)
    node.add.c[i] = scale[i] * dot(residuals + std::size_t(i) * rows, y, rows);
  const ScaledColumns held{{residuals, rows, m, rows, false}, source, column, scale, m};
  leave_unstored(w, node,
                 *new (w.arena.take<ColumnProducts>(1))
                     ColumnProducts(held, w.triangle, rows_to_keep(w, node.width), w.arena, w));
  start_gains(w, node, units);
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

// Where the candidates have many dependencies, dropping most of them is free, and H bounds little.
inline bool inverse_can_bound(const Workspace& w, const Node& node) {
  const int dependencies = node.top() - std::min(node.drop.rank_limit, w.triangle.rows);
  return !node.all_tie && node.m > 0 && node.room() > 2 &&
         dependencies <=
             std::max<double>(tuning::most_dependencies, tuning::most_dependent_share * node.m);
}

// Keeps the node's sizes and rank_limit, and takes its terms from the decisions. With many
// candidates it gets H only if it had it.
[[gnu::noinline]] inline void rebuild(Workspace& w, Node& node) {
  w.arena.release(node.mark);
  if (!w.blur.columns.empty() && !w.overcount) exclude_idle_terms(w);
  std::vector<int> columns;
  columns.reserve(w.triangle.p);
  for (int t = 0; t < w.terms.count(); ++t)
    if (w.is_open(t))
      for (int j : w.terms.columns(t)) columns.push_back(j);
  node.nulls = {};
  node.dual.exists = false;
  node.dual.K = {};
  node.gains = nullptr;
  node.by_terms = nullptr;
  node.drop.rss = node.drop.least_rss();
  node.drop.slack = 1;
  if (std::ssize(columns) > w.widest_built && !node.drop.has_inverse)
    return build_unstored(w, node, columns);

  const int first = eliminate_forced(w, columns, w.triangle);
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
  build_additions(w, node, of);
  node.drop.has_inverse = inverse_can_bound(w, node) && !w.is_testing;
  if (node.drop.has_inverse) return build_deletions(w, node, of);
  double* units = w.arena.take(w.triangle.p);
  for (int i = 0; i < node.m; ++i) units[column_at[i]] = 1 / of.length[i];
  start_gains(w, node, units);
}

LEAPWISE_END_SIMD
