// Keeps the exact dependencies among a node's candidates up to date. Each is a vector `null` of
// coefficients that combine the candidates to nothing.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "exact/tree/storage.hpp"

LEAPWISE_BEGIN_SIMD

inline void normalise_null(const Node& node, double* null) {
  double longest = 0;
  for (int j = 0; j < node.width; ++j) longest = std::max(longest, std::abs(null[j]));
  for (int j = 0; j < node.width && longest > 0; ++j) null[j] /= longest;
}

// The dependency in which column j weighs most, or nothing if all can do without it.
inline double* null_holding(const Workspace& w, const Node& node, int j) {
  double* best = nullptr;
  for (int i = 0; i < node.nulls.count; ++i) {
    double* null = node.null(i);
    if (std::abs(null[j]) > (best ? std::abs(best[j]) : 0)) best = null;
  }
  return best && has_part(w, node, best, j & -lanes)[j % lanes] ? best : nullptr;
}

// Whether the candidate has no part in beta or H, as one of each dependency has at first.
inline bool is_spare(const Node& node, int j) { return node.drop.h_floor[j] == 0; }

// The lanes, from position q on, of the candidates that this dependency cannot do without.
inline unsigned holders(const Workspace& w, const Node& node, const double* null, int q) {
  const Vec c = has_part(w, node, null, q) ? load(node.add.c + q) : splat(absent);
  return at_most(c, c);
}

// Keeps D above H where column j leaves its part to the others of its dependency, in the shares u.
// That adds D[j] u u' to what D must cover, which is at most D[j] |u[i]| sum(|u|) on the diagonal.
inline void widen_diagonal(const Workspace& w, Node& node, int j, const double* null,
                           const double* u) {
  double *scale = node.dual.scale, total = 0;
  int count = 0;
  for (int q = 0; q < node.width; q += lanes)
    for (unsigned bits = holders(w, node, null, q); bits; bits &= bits - 1)
      if (const int i = q + __builtin_ctz(bits); i != j) total += std::abs(u[w.rows[count++] = i]);
  for (int i : std::span(w.rows, count)) {
    node.dual.v[i] = 0;
    if (scale[j] == 0 || (scale[i] == 0 && !is_spare(node, i))) {
      scale[i] = 0;
      continue;
    }
    const double added = tuning::widening_margin * total * std::abs(u[i]) / (scale[j] * scale[j]);
    scale[i] = 1 / std::sqrt(added + (is_spare(node, i) ? 0 : 1 / (scale[i] * scale[i])));
  }
  node.dual.K.data = nullptr;
}

// Removes the dependency, and from the others the part of column j. `u` is null / null[j].
inline void remove_dependency(Node& node, int j, double* null, const double* u) {
  std::copy_n(node.null(--node.nulls.count), node.width, null);
  for (int i = 0; i < node.nulls.count; ++i) {
    double* other = node.null(i);
    if (other[j] == 0) continue;
    const double part = other[j];
    add_multiple(other, -part, u, node.width);
    other[j] = 0;
    if (std::abs(part) > tuning::slight_part) normalise_null(node, other);
  }
}

// Dropping a column of a dependency costs nothing: the others take over its part, and that
// dependency is gone. With u = null / null[j] and P = I - u e_j', H becomes P H P'.
[[gnu::noinline]] inline void drop_dependent(Workspace& w, Node& node, int j, double* null) {
  const int width = node.width;
  double *u = w.scratch, *r = u + width;
  const double h = node.drop.h_diag[j], beta = node.drop.beta[j];
  if (h * tuning::least_part_for_dual * tuning::least_part_for_dual > null[j] * null[j])
    node.dual.exists = false, node.by_terms = nullptr;
  for (int q = 0; q < width; q += lanes) store(u + q, load(null + q) / null[j]);
  w.work += node.nulls.count * width / 8;
  if (is_spare(node, j)) return remove_candidate(node, j), remove_dependency(node, j, null, u);
  if (node.drop.H.count || !node.drop.H.owned) apply_pending(w, node, node.drop.H);
  if (node.dual.exists) widen_diagonal(w, node, j, null, u);
  for (int q = 0; q < width; ++q)
    r[q] = node.drop.H.base[std::size_t(j) * width + q] - 0.5 * h * u[q];
  remove_candidate(node, j);
  double* floor = w.arena.take(width);
  std::copy_n(node.drop.h_floor, width, floor);
  const double inherited = node.drop.h_floor[j] / w.small_pivot;
  for (int i = 0; i < width; ++i) {
    if (!node.present(i)) continue;
    double* row = node.drop.H.base + std::size_t(i) * width;
    add_multiple(row, -r[i], u, width);
    add_multiple(row, -u[i], r, width);
    node.drop.h_diag[i] = row[i] += w.shift * u[i] * u[i] * inherited;
    floor[i] += u[i] * u[i] * node.drop.h_floor[j];
    node.drop.beta[i] -= u[i] * beta;
  }
  node.drop.h_floor = floor;
  remove_dependency(node, j, null, u);
  w.work += node.m * width / 3;
}

// Column j is being excluded, with this row of H and the inverse of its pivot. The others take over
// what little part it had in each dependency.
inline void remove_from_dependencies(Node& node, int j, const double* row, double scale) {
  const int width = node.width;
  const double* beta = node.drop.beta;
  for (int i = 0; i < node.nulls.count; ++i) {
    double* null = node.null(i);
    const double part = null[j] * scale;
    for (int q = 0; q < width; q += lanes) {
      const Vec moved = load(null + q) - part * load(row + q);
      store(null + q, load(beta + q) == load(beta + q) ? moved : Vec{});
    }
    null[j] = 0;
  }
}

LEAPWISE_END_SIMD
