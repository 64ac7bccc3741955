// Chooses the diagonal D of the dual bound: as small as diag(D) - H being positive definite allows.
//
// Any such D is valid, so it is sought in single precision and then checked, with a margin.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "exact/tree/lone_dependencies.hpp"
#include "simd/floats.hpp"

LEAPWISE_BEGIN_SIMD

// Works on M = diag(d) - K, where K is H scaled to a unit diagonal. Every pass builds one row at a
// time from the rows before it, so it stores little and touches only a triangle.
class Diagonal {
 public:
  Diagonal(Arena& arena, int size) : m(size), stride(float_padded(size)) {
    for (float** matrix : {&K, &upper, &inverse, &scaled}) *matrix = arena.take<float>(m * stride);
    d = arena.take<float>(stride);
    pivots = arena.take<float>(stride);
  }

  const int m, stride;
  float *K, *d;

  // An entry of a d that is feasible by Gershgorin's circles.
  float surely_above(int i) const {
    Floats total{};
    for (int q = 0; q < m; q += float_lanes) total += magnitude(at(K + i * stride + q));
    return sum(total) + tuning::starting_room;
  }

  // Shrinks a feasible d, most where the weight is high. False unless the result is checked to be
  // feasible, and then it is so with the margin.
  bool shrink(const float* weight, int sweeps) {
    const float total = std::accumulate(weight, weight + m, 0.0f);
    for (int left = sweeps - 1; left >= 0; --left) {
      if (!factor(true)) return false;
      sweep(weight, tuning::barrier_weight * (1 + left) * total / m);
    }
    return factor(false);
  }
  double with_margin(int i) const { return (1 + double(tuning::float_margin) * m) * d[i]; }

  static std::int64_t work_of(int m, int sweeps) {
    return std::int64_t(sweeps + 1) * m * (m * m + 64 * m + 2000) / 100;
  }

 private:
  // Factors M as U' diag(pivots) U, and if asked inverts U'. False unless M is positive definite.
  [[gnu::flatten]] bool factor(bool invert) {
    for (int j = 0; j < m; ++j) {
      const int first = j & -float_lanes;
      float *u = upper + j * stride, *z = inverse + j * stride;
      const auto weight = [&](int k) { return scaled[k * stride + j]; };
      combine_rows(
          j, first, stride, weight, [&](int k) { return upper + k * stride; },
          [&](int q, Floats x) { at(u + q) = -at(K + j * stride + q) - x; });
      const float pivot = pivots[j] = u[j] + d[j];
      if (!(pivot > 0)) return false;
      for (int q = first; q < stride; q += float_lanes)
        at(scaled + j * stride + q) = at(u + q) * (1 / pivot);
      if (!invert) continue;
      for (int q = first; q < stride; q += float_lanes) at(z + q) = Floats{};
      combine_rows(
          j, 0, j, weight, [&](int k) { return inverse + k * stride; },
          [&](int q, Floats x) { at(z + q) = -x; });
      z[j] = 1;
    }
    return true;
  }

  // After factor(true): a step in each d[j] on sum(weight log d) - sigma log det M, which keeps M
  // positive definite. Each step changes the inverse of M by rank one, and its row takes the place
  // of the row of the inverse factor that is no longer needed.
  [[gnu::flatten]] void sweep(const float* weight, float sigma) {
    for (int j = 0; j < m; ++j)
      for (int q = 0; q < stride; q += float_lanes)
        at(scaled + j * stride + q) = at(inverse + j * stride + q) * (1 / pivots[j]);
    for (int j = 0; j < m; ++j) {
      const int first = j & -float_lanes;
      float* v = upper;
      combine_rows(
          m, first, stride, [&](int k) { return scaled[k * stride + j]; },
          [&](int k) { return inverse + k * stride; }, [&](int q, Floats x) { at(v + q) = x; });
      const float room = 1 / v[j], kept = std::min(sigma / weight[j], tuning::most_room) * d[j];
      const float scale = (room - kept) * room / kept;
      d[j] += kept - room;
      for (int q = first; q < stride; q += float_lanes) {
        at(inverse + j * stride + q) = at(v + q);
        at(scaled + j * stride + q) = at(v + q) * scale;
      }
    }
  }

  float *upper, *inverse, *scaled, *pivots;
};

// `importance` says, for each position, how much the bound gains from a small D. Where a new
// column takes part, D is made afresh.
inline void tighten(Workspace& w, Node& node, const float* importance, int sweeps) {
  const int width = node.width;
  if (!node.dual.exists)
    for (double** vector : {&node.dual.scale, &node.dual.v})
      std::fill_n(*vector = w.arena.take(width), width, 0.0);
  node.dual.exists = true;
  node.dual.tightened_at = w.nodes;
  node.dual.K.data = nullptr;
  double *chosen = w.scratch, *unit = chosen + width, *row = unit + width + 8;
  bool fresh = false;
  std::copy_n(node.add.c, width, chosen);
  const LoneDependencies sets(w, node);
  for (int j : sets.barred()) chosen[j] = absent;
  for (int j = 0; j < width; ++j) {
    const bool takes_part = !std::isnan(chosen[j]) && node.drop.h_diag[j] > node.drop.h_floor[j];
    if (!takes_part) chosen[j] = absent, node.dual.scale[j] = node.dual.v[j] = 0;
    fresh |= takes_part && node.dual.scale[j] == 0;
  }
  if (node.drop.H.count) apply_pending(w, node, node.drop.H);
  w.packer.choose(chosen, width);
  const int m = w.packer.count(), *position = w.packer.list();
  const Arena::Mark mark = w.arena.mark();
  Diagonal diagonal(w.arena, m);
  float *d = diagonal.d, *weight = w.arena.take<float>(m);

  w.packer.pack(node.drop.h_diag, unit, 1);
  for (int q = 0; q < padded(m); q += lanes) store(unit + q, 1 / root(load(unit + q)));
  for (int i = 0; i < m; ++i) {
    float* k = diagonal.K + i * diagonal.stride;
    w.packer.pack(node.drop.H.base + std::size_t(position[i]) * width, row, 0);
    narrow((m + lanes - 1) & -lanes, k,
           [&](int q) { return load(row + q) * load(unit + q) * unit[i]; });
    if (fresh) {
      d[i] = diagonal.surely_above(i);
    } else {
      const double ratio = unit[i] / node.dual.scale[position[i]];
      d[i] = float(ratio * ratio);
    }
    weight[i] = importance ? importance[position[i]] : 1;
  }

  if (fresh) sweeps = tuning::first_sweeps;
  if (diagonal.shrink(weight, sweeps))
    for (int i = 0; i < m; ++i) {
      const int j = position[i];
      const double scale = unit[i] / std::sqrt(diagonal.with_margin(i));
      node.dual.v[j] *= node.dual.scale[j] / scale;
      node.dual.scale[j] = scale;
    }
  w.arena.release(mark);
  w.spend(Diagonal::work_of(m, sweeps));
}

LEAPWISE_END_SIMD
