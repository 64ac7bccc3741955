// Keeps the exact dependencies among a node's candidates up to date. Each is a vector `null` of
// coefficients that combine the candidates to nothing.
#pragma once

#include <algorithm>
#include <cmath>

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
  return best && best[j] * best[j] > w.dispensable * std::max(node.drop.h_diag[j], 1.0) ? best
                                                                                        : nullptr;
}

// Dropping a column of a dependency costs nothing: the others take over its part, and that
// dependency is gone. With u = null / null[j] and P = I - u e_j', H becomes P H P'.
[[gnu::noinline]] inline void drop_dependent(Workspace& w, Node& node, int j, double* null) {
  const int width = node.width;
  if (node.drop.H.count || !node.drop.H.owned) apply_pending(w, node, node.drop.H);
  double *u = w.scratch, *r = u + width;
  const double h = node.drop.h_diag[j], beta = node.drop.beta[j];
  if (h * tuning::least_part_for_dual * tuning::least_part_for_dual > null[j] * null[j])
    node.dual.exists = false;
  for (int q = 0; q < width; ++q) {
    u[q] = null[q] / null[j];
    r[q] = node.drop.H.base[std::size_t(j) * width + q] - 0.5 * h * u[q];
  }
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
  std::copy_n(node.null(--node.nulls.count), width, null);
  for (int i = 0; i < node.nulls.count; ++i) {
    double* other = node.null(i);
    if (other[j] == 0) continue;
    add_multiple(other, -other[j], u, width);
    other[j] = 0;
    normalise_null(node, other);
  }
  w.work += (node.m + node.nulls.count) * width / 4;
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
