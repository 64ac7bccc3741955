// Including and excluding columns: each is a pivot on one of S and H, and a deletion from the
// other.
#pragma once

#include "exact/tree/rebuild.hpp"

LEAPWISE_BEGIN_SIMD

[[gnu::noinline, gnu::flatten]] inline void apply_pending(Workspace& w, Node& node,
                                                          LazyMatrix& matrix) {
  if (&matrix == &node.H) {
    if (node.K.count != matrix.count) node.K.data = nullptr;
    node.K.count = 0;
  }
  w.work += node.m * node.width / 8 * (1 + matrix.count / 2);
  matrix.apply(w.arena, node.width, w.rows, list_present(node.c, node.width, w.rows));
}

// Moves the candidates into a frame that just holds them.
inline void pack(Workspace& w, Node& node) {
  Packer& packer = w.packer;
  const Node old = node;
  packer.choose(old.c, old.width);
  node.width = padded(node.m);
  node.allocate_vectors(w.arena);
  for (int k = 0; k < Node::vectors; ++k)
    packer.pack(old.c + k * old.width, node.c + k * node.width, k == 0 || k == 2 ? absent : 0);
  int* frame = w.arena.take<int>(node.m);
  for (int i = 0; i < node.m; ++i) frame[i] = old.column[packer.list()[i]];
  node.column = frame;
  node.S.pack(w.arena, old.width, packer);
  if (node.S.count > 1) apply_pending(w, node, node.S);
  w.work += node.m * old.width / 2;
  if (!node.has_inverse) return;
  node.K.data = nullptr;
  node.H.pack(w.arena, old.width, packer);
  if (node.H.count > 1) apply_pending(w, node, node.H);
  double* floor = w.arena.take(node.width + 8);
  packer.pack(old.h_floor, floor, 0);
  node.h_floor = floor;
  for (int i = 0; i < node.nullity; ++i) {
    packer.pack(old.nulls + std::size_t(i) * old.width, w.scratch, 0);
    std::copy_n(w.scratch, node.width, node.nulls + std::size_t(i) * node.width);
  }
}

// The child shares its parent's matrices and has its own vectors.
inline void begin_child(Workspace& w, const Node& parent, Node& child) {
  child = parent;
  child.mark = w.arena.mark();
  child.S.owned = child.H.owned = false;
  child.K.room = nullptr;
  child.allocate_vectors(w.arena);
  const int used = (parent.has_dual ? 6 : parent.has_inverse ? 4 : 2) * parent.width;
  for (int q = 0; q < used; q += lanes) store(child.c + q, load(parent.c + q));
  if (parent.nullity) {
    child.nulls = w.arena.take(std::size_t(parent.nullity) * parent.width + 8);
    std::copy_n(parent.nulls, std::size_t(parent.nullity) * parent.width, child.nulls);
  }
}

// Whole vectors are written, since a vector load would wait long for a scalar store.
inline void set_lane(double* x, int j, double value) {
  const int q = j / lanes * lanes;
  store(x + q, lane_numbers() == j - q ? splat(value) : load(x + q));
}

inline void remove_candidate(Node& node, int j) {
  set_lane(node.c, j, absent);
  set_lane(node.beta, j, absent);
  if (node.has_dual) set_lane(node.dual_scale, j, 0), set_lane(node.dual_point, j, 0);
  --node.m;
}

// The dependency in which column j weighs most, or nothing if all can do without it.
inline double* null_holding(const Workspace& w, const Node& node, int j) {
  double* best = nullptr;
  for (int i = 0; i < node.nullity; ++i) {
    double* null = node.nulls + std::size_t(i) * node.width;
    if (std::abs(null[j]) > (best ? std::abs(best[j]) : 0)) best = null;
  }
  return best && best[j] * best[j] > w.dispensable * std::max(node.h_diag[j], 1.0) ? best : nullptr;
}

// Dropping a column of a dependency costs nothing: the others take over its part, and that
// dependency is gone. With t = null / null[j] and P = I - t e_j', H becomes P H P'.
[[gnu::noinline]] inline void drop_dependent(Workspace& w, Node& node, int j, double* null) {
  const int width = node.width;
  if (node.H.count || !node.H.owned) apply_pending(w, node, node.H);
  double *t = w.scratch, *r = t + width;
  const double h = node.h_diag[j], beta = node.beta[j];
  // The noise in t then moves H by more than the margin of D.
  if (h > 1e10 * null[j] * null[j]) node.has_dual = false;
  for (int q = 0; q < width; ++q) {
    t[q] = null[q] / null[j];
    r[q] = node.H.base[std::size_t(j) * width + q] - 0.5 * h * t[q];
  }
  remove_candidate(node, j);
  double* floor = w.arena.take(width);
  std::copy_n(node.h_floor, width, floor);
  const double inherited = node.h_floor[j] / w.small_pivot();
  for (int i = 0; i < width; ++i) {
    if (!node.present(i)) continue;
    double* row = node.H.base + std::size_t(i) * width;
    add_multiple(row, -r[i], t, width);

    add_multiple(row, -t[i], r, width);
    node.h_diag[i] = row[i] += w.shift * t[i] * t[i] * inherited;
    floor[i] += t[i] * t[i] * node.h_floor[j];
    node.beta[i] -= t[i] * beta;
  }
  node.h_floor = floor;
  std::copy_n(node.nulls + std::size_t(--node.nullity) * width, width, null);
  for (int i = 0; i < node.nullity; ++i) {
    double* other = node.nulls + std::size_t(i) * width;
    if (other[j] == 0) continue;
    add_multiple(other, -other[j], t, width);
    other[j] = 0;
    normalise_null(node, other);
  }
  w.work += (node.m + node.nullity) * width / 4;
}

// False if H has lost its digits there, and the node must be rebuilt.
[[gnu::flatten]] inline bool exclude_column(Workspace& w, Node& node, int j) {
  if (!node.has_inverse) return remove_candidate(node, j), true;
  if (double* null = null_holding(w, node, j)) return drop_dependent(w, node, j, null), true;
  if (!(node.h_diag[j] > node.h_floor[j])) return false;
  if (node.H.count == node.H.capacity) apply_pending(w, node, node.H);
  const int width = node.width;
  double *row = node.H.next_slot(width), *beta = node.beta, *h_diag = node.h_diag;
  const double scale = 1 / h_diag[j], t = beta[j] * scale;
  node.rss_all += t * beta[j];
  node.H.row(j, width, [=](int q, Vec x) {
    store(row + q, x);
    store(beta + q, load(beta + q) - t * x);
    store(h_diag + q, load(h_diag + q) - scale * x * x);
  });
  node.H.push(scale);
  // The others take over what little part the column had in each dependency.
  for (int i = 0; i < node.nullity; ++i) {
    double* null = node.nulls + std::size_t(i) * width;
    const double part = null[j] * scale;
    for (int q = 0; q < width; q += lanes) {
      const Vec moved = load(null + q) - part * load(row + q);
      store(null + q, load(beta + q) == load(beta + q) ? moved : Vec{});
    }
    null[j] = 0;
  }
  remove_candidate(node, j);
  return true;
}

// Returns the least entry left on the diagonal of S.
[[gnu::flatten]] inline double include_column(Workspace& w, Node& node, int j) {
  if (node.S.count == node.S.capacity) apply_pending(w, node, node.S);
  const int width = node.width;
  double *row = node.S.next_slot(width), *c = node.c, *s_diag = node.s_diag;
  const double scale = 1 / s_diag[j], t = c[j] * scale;
  node.rss_forced -= t * c[j];
  Vec least = splat(-1.0);
  node.S.row(j, width, [=, &least](int q, Vec x) {
    const Vec covariance = load(c + q) - t * x, diagonal = load(s_diag + q) - scale * x * x;
    store(row + q, x);
    store(c + q, covariance);
    store(s_diag + q, diagonal);
    least = larger(0 * covariance - diagonal, least);
  });
  node.S.push(scale);
  if (!node.S.base) w.work += std::int64_t(node.S.factor_rows) * width / 8;
  remove_candidate(node, j);
  ++node.forced;
  for (int i = 0; i < node.nullity; ++i) node.nulls[std::size_t(i) * width + j] = 0;
  return -largest(least);
}

// Asks R about the candidates that S cannot tell from the span of F, and drops those that lie in
// it. False if one does not: then the node must be rebuilt.
[[gnu::noinline]] inline bool drop_spanned(Workspace& w, Node& node) {
  std::vector<int> positions, columns;
  for (int j = 0; j < node.width; ++j)
    if (node.present(j) && !(node.s_diag[j] > w.small_pivot()))
      positions.push_back(j), columns.push_back(node.column[j]);
  const int first = eliminate_forced(w, columns);
  if (w.factor.rank() != node.forced) return false;
  for (int i = 0; i < std::ssize(positions); ++i)
    if (!w.factor.depends(first + i) || !exclude_column(w, node, positions[i])) return false;
  return true;
}

inline constexpr int unknown_position = -1;

// Brings the node in line with the decisions from `first` on, of which the first may have a known
// position. False if it must be rebuilt.
inline bool follow_decisions(Workspace& w, Node& node, int first, int position) {
  bool doubtful = false;
  if (position != unknown_position && w.decisions.length() == first + 1 && !w.terms.has_groups()) {
    if (w.decisions.state(w.decisions.trail()[first]) == Decisions::out)
      return exclude_column(w, node, position);
    if (node.s_diag[position] < node.least_pivot) return false;
    doubtful = !(include_column(w, node, position) > w.small_pivot());
  } else {
    const int count = list_present(node.c, node.width, w.rows);
    int* decided = w.arena.take<int>(count);
    int decided_count = 0;
    for (int i = 0; i < count; ++i) {
      decided[decided_count] = w.rows[i];
      decided_count += w.decisions.state(w.term_at(node, w.rows[i])) != Decisions::open;
    }
    const std::span<const int> positions(decided, decided_count);
    const auto enters = [&](int j) {
      return w.decisions.state(w.term_at(node, j)) == Decisions::in;
    };
    for (int j : positions)
      if (!enters(j) && !exclude_column(w, node, j)) return false;
    for (int j : positions) {
      if (!enters(j) || node.forced > node.hi) continue;
      if (node.s_diag[j] > w.small_pivot() && node.s_diag[j] < node.least_pivot) return false;
      doubtful |=
          !(node.s_diag[j] > w.small_pivot()) || !(include_column(w, node, j) > w.small_pivot());
    }
    w.work += count + decided_count * node.width;
  }
  if (node.forced > node.hi) return true;
  return node.rss_forced > node.rss_floor && (!doubtful || drop_spanned(w, node));
}

// Whether the candidate may still have a part in a blurred dependency among F and C.
inline bool is_blurred(const Workspace& w, const Node& node, int j) {
  const std::vector<bool>& blurred = w.ground.dependence.blurred;
  return !blurred.empty() && node.has_inverse && blurred[node.column[j]] &&
         node.h_diag[j] * clear_squares > 1;
}

// False if the rules allow no model with the term at this position.
inline bool include(Workspace& w, Node& node, int position) {
  const int first = w.decisions.length();
  if (!w.decisions.include(w.term_at(node, position))) return false;
  if (is_blurred(w, node, position) || !follow_decisions(w, node, first, position))
    rebuild(w, node);
  return true;
}

inline void exclude(Workspace& w, Node& node, int position) {
  const int first = w.decisions.length();
  w.decisions.exclude(w.term_at(node, position));
  if (is_blurred(w, node, position) || !follow_decisions(w, node, first, position))
    rebuild(w, node);
}

// After exclusions: builds H once it can bound something, and packs a frame that has grown sparse.
inline void tidy(Workspace& w, Node& node) {
  if (!node.S.base || node.m == 0) return;
  if (!node.has_inverse && !node.flat && node.top() <= node.rank_limit &&
      node.hi > node.forced + 4 && node.m <= widest_inverse)
    rebuild(w, node);
  else if (5 * node.m + 40 < 4 * node.width)
    pack(w, node);
}

// Applies pending updates where the descendants would otherwise each repeat them.
inline void prepare_to_branch(Workspace& w, Node& node) {
  const bool children_scan = node.lo == node.forced + 3;
  if (node.S.base && node.S.count > (!children_scan ? 8 : node.m > 24 ? 0 : 1))
    apply_pending(w, node, node.S);
  if (node.has_inverse && node.H.count > 8) apply_pending(w, node, node.H);
}

LEAPWISE_END_SIMD
