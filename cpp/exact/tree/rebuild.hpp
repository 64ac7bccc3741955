// Builds a node from the triangle by orthogonal steps: at the start of a piece, and wherever
// columns are so nearly dependent that S or H has lost its digits.
#pragma once

#include "exact/tree/node.hpp"

LEAPWISE_BEGIN_SIMD

// S is stored up to this width (half a gigabyte), and H is used up to that.
inline constexpr int widest_stored = 8192, widest_inverse = 1024;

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
  if (w.ground.dependence.needs_pivoting) return w.factor.visit_strongest_first(positions, visit);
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

inline void build_forward(Workspace& w, Node& node, const Residuals& of) {
  const Factor& factor = w.factor;
  const int width = node.width, rows = factor.rows() - node.forced;
  const double* y = factor.column(of.response) + node.forced;
  const double rss = dot(y, y, rows);
  node.rss_forced = rss * (1 - w.shift);
  node.flat |= rss <= w.exact_rss;
  node.rss_floor = node.flat ? -infinity : std::max(rss * 1e5 * w.shift, w.exact_rss);
  // S scales short residuals up, noise and all. A single free column that adds nothing is in no
  // model anyway, but one that a group or a rule brings in must not count towards the size.
  node.least_pivot = -infinity;
  if ((w.terms.has_groups() || w.terms.has_rules()) && node.m > 0)
    node.least_pivot = std::pow(1e-6 / std::ranges::min(of.length), 2);

  // One scan of the pairs needs each row once, so a wide node with no more to do stores none.
  const bool stored = width <= (node.hi <= node.forced + 2 ? 512
                                : w.probing                ? widest_inverse
                                                           : widest_stored);
  node.S = {};
  if (stored)
    node.S.allocate(w.arena, width);
  else
    node.S.allocate_pending(w.arena, width, std::clamp(node.hi - node.forced, 0, rows) + 2);
  const Arena::Mark mark = w.arena.mark();
  double* z = w.arena.take(std::size_t(rows) * width);
  for (int i = 0; i < width; ++i) {
    const bool real = i < node.m;
    const double* x = factor.column(of.position[real ? i : 0]) + node.forced;
    const double scale = real ? 1 / of.length[i] : 0;
    for (int r = 0; r < rows; ++r) z[std::size_t(r) * width + i] = scale * x[r];
    node.c[i] = real ? scale * dot(x, y, rows) : absent;
    node.s_diag[i] = 1 - w.shift;
    w.spend(rows);
  }
  node.S.factor = z;
  node.S.factor_rows = rows;
  if (!stored) return;
  fill_products(w, z, rows, width, width, node.S.base);
  for (int i = 0; i < width; ++i) node.S.base[std::size_t(i) * width + i] = absent;
  w.arena.release(mark);
}

inline void normalise_null(const Node& node, double* null) {
  double longest = 0;
  for (int j = 0; j < node.width; ++j) longest = std::max(longest, std::abs(null[j]));
  for (int j = 0; j < node.width && longest > 0; ++j) null[j] /= longest;
}

inline void build_inverse(Workspace& w, Node& node, const Residuals& of) {
  Factor& factor = w.factor;
  const int width = node.width, first = node.forced;
  std::vector<int> basis;                       // positions in the frame
  std::vector<std::pair<int, int>> dependents;  // with the rank when each was met
  visit_in_pivot_order(w, of.position, [&](int position) {
    const int i = int(std::ranges::lower_bound(of.position, position) - of.position.begin());
    if (factor.eliminate(position))
      basis.push_back(i);
    else
      dependents.emplace_back(i, factor.rank());
    w.spend(std::int64_t(node.m) * (w.triangle.upper ? 8 : factor.rows()) / 8);
  });
  const int rank = static_cast<int>(basis.size());
  node.rank_limit = first + rank;
  node.nullity = node.m - rank;
  node.nulls = w.arena.take(std::size_t(node.nullity) * width + 8);
  double* floor = w.arena.take(width);
  node.h_floor = floor;
  node.H.allocate(w.arena, width);

  // Row k of u is column k of the inverse of the candidates' block of the factor. Each is found by
  // substitution: built from the rows before it, it would be wrong by the condition number squared.
  const Arena::Mark mark = w.arena.mark();
  double* u = w.arena.take(std::size_t(rank) * width);
  std::fill_n(u, std::size_t(rank) * width, 0.0);
  std::vector<double> coef(factor.rank());
  for (int k = 0; k < rank; ++k) {
    double* row = u + std::size_t(k) * width;
    factor.invert_column(first, first + k, coef.data());
    for (int i = 0; i <= k; ++i) row[basis[i]] = coef[i] * of.length[basis[i]];
    w.spend(std::int64_t(k) * width / 8);
  }
  fill_products(w, u, rank, width, std::ranges::is_sorted(basis) ? node.nullity : width,
                node.H.base);

  // By substitution: a product with the inverse would give a column that is not needed a cost.
  factor.solve(of.response, factor.rank(), coef.data());
  for (int k = 0; k < rank; ++k) node.beta[basis[k]] = coef[first + k] * of.length[basis[k]];

  double trace = 0, beta_squares = 1;
  for (int j = 0; j < width; ++j) {
    node.h_diag[j] = node.H.base[std::size_t(j) * width + j] *= 1 + w.shift;
    floor[j] = w.small_pivot() * node.h_diag[j];
    if (j >= node.m) {
      node.beta[j] = absent;
      continue;
    }
    const double squares = of.length[j] * of.length[j];
    trace += node.h_diag[j] / squares;
    beta_squares += node.beta[j] * node.beta[j] / squares;
  }
  for (int i = 0; i < node.nullity; ++i) {
    const auto [j, met_at] = dependents[i];
    double* null = node.nulls + std::size_t(i) * width;
    std::fill_n(null, width, 0.0);
    factor.solve(of.position[j], met_at, coef.data());
    for (int k = 0; k < met_at - first; ++k) null[basis[k]] = coef[first + k] * of.length[basis[k]];
    null[j] = -of.length[j];
    normalise_null(node, null);
  }
  w.arena.release(mark);

  // Rounding moves a residual's length by at most e, and (x + e)² <= (1 + t) x² + (1 + 1/t) e².
  const double rss = factor.residual_squares(of.response);
  constexpr double unit = 8 * std::numeric_limits<double>::epsilon();
  const double e = unit * std::sqrt(beta_squares), inversion = unit * std::sqrt(trace);
  const double t = std::min(e / std::sqrt(rss), std::max(inversion, 1e-6));
  node.rss_all = rss - (1 + 1 / t) * e * e;
  node.slack = 1 + t + inversion;
}

// The tree counts a column that depends on F only through a blur, but no allowed model holds it.
inline void exclude_idle_terms(Workspace& w) {
  const Dependence& dependence = w.ground.dependence;
  Subset forced = w.decisions.forced();
  std::ranges::sort(forced);
  for (int t = 0; t < w.terms.count(); ++t)
    if (w.decisions.state(t) == Decisions::open && dependence.blurred[w.terms.columns(t)[0]] &&
        dependence.is_free(t)) {
      if (w.judge.adds_nothing(t, forced)) w.decisions.exclude(t);
      w.spend(200 + std::ssize(forced) * std::ssize(forced) * w.triangle.rows / 8);
    }
}

// Keeps the node's sizes and rank_limit, and takes its terms from the decisions.
[[gnu::noinline]] inline void rebuild(Workspace& w, Node& node) {
  w.arena.release(node.mark);
  if (!w.ground.dependence.blurred.empty() && !w.overcount) exclude_idle_terms(w);
  std::vector<int> columns;
  for (int t = 0; t < w.terms.count(); ++t)
    if (w.decisions.state(t) == Decisions::open)
      for (int j : w.terms.columns(t)) columns.push_back(j);
  const int first = eliminate_forced(w, columns);
  Residuals of{{}, {}, first + static_cast<int>(columns.size())};
  int* frame = w.arena.take<int>(columns.size() + 1);
  for (int i = first; i < of.response; ++i) {
    if (w.factor.depends(i)) continue;
    frame[of.position.size()] = columns[i - first];
    of.position.push_back(i);
    of.length.push_back(std::sqrt(w.factor.residual_squares(i)));
  }
  node.column = frame;
  node.forced = w.factor.rank();
  node.m = static_cast<int>(of.position.size());
  node.width = padded(node.m);
  node.allocate_vectors(w.arena);
  std::fill_n(node.c, Node::vectors * node.width, 0.0);
  node.nullity = 0;
  node.has_dual = false;
  node.K = {};
  build_forward(w, node, of);

  const int surplus = node.top() - node.rank_limit;
  node.has_inverse = !node.flat && node.S.base && node.m > 0 && node.width <= widest_inverse &&
                     node.hi > node.forced + 2 && surplus <= std::max(24, node.m / 4);
  node.rss_all /= node.slack;
  node.slack = 1;
  if (node.has_inverse) build_inverse(w, node, of);
}

LEAPWISE_END_SIMD
