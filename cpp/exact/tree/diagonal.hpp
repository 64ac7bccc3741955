// Chooses the diagonal D of the dual bound: as small as diag(D) - H being positive definite allows.
//
// Any such D is valid, so it is sought in single precision and then checked, with a margin.
#pragma once

#include "exact/tree/simple_bound.hpp"

namespace leapwise::LEAPWISE_TARGET {

typedef float Floats __attribute__((vector_size(LEAPWISE_VECTOR_BYTES), may_alias));
inline constexpr int float_lanes = 2 * lanes;

// A symmetric matrix, of which rows hold whole aligned vectors.
struct SmallMatrix {
  float* data;
  int size, stride;

  float* row(int i) const { return data + std::size_t(i) * stride; }

  // Subtracts scale p p' from the block that begins at row and column `first`.
  void subtract(const float* p, float scale, int first) const {
    const auto block = [&]<int Count>(int q) {
      Floats along[Count];
      for (int k = 0; k < Count; ++k) along[k] = scale * reinterpret_cast<const Floats*>(p + q)[k];
      for (int i = first; i < size; ++i) {
        Floats* x = reinterpret_cast<Floats*>(row(i) + q);
        const float t = p[i];
        for (int k = 0; k < Count; ++k) x[k] -= t * along[k];
      }
    };
    int q = first / float_lanes * float_lanes;
    for (; q + 4 * float_lanes <= stride; q += 4 * float_lanes) block.template operator()<4>(q);
    switch ((stride - q) / float_lanes) {
      case 1:
        return block.template operator()<1>(q);
      case 2:
        return block.template operator()<2>(q);
      case 3:
        return block.template operator()<3>(q);
    }
  }

  // Becomes minus its inverse. False if it is not positive definite.
  bool sweep_all(float* p) const {
    for (int j = 0; j < size; ++j) {
      std::copy_n(row(j), stride, p);
      const float pivot = p[j];
      if (!(pivot > 1e-6f)) return false;
      p[j] = pivot - 1;  // so that one update also divides row and column j by the pivot
      subtract(p, 1 / pivot, 0);
      row(j)[j] = -1 / pivot;
    }
    return true;
  }

  // Destroys the matrix.
  bool is_positive_definite() const {
    for (int j = 0; j < size; ++j) {
      if (!(row(j)[j] > 0)) return false;
      subtract(row(j), 1 / row(j)[j], j + 1);
    }
    return true;
  }
};

// Takes coordinate steps on sum(weight log D) - sigma log det(D - H), which keep D feasible.
inline void tighten(Workspace& w, Node& node) {
  const int width = node.width;
  if (!node.has_dual) std::fill_n(node.D, 2 * width, 0.0);
  node.has_dual = true;
  node.tightened_at = w.nodes;
  double* chosen = w.scratch;
  bool fresh = false;
  for (int j = 0; j < width; ++j) {
    const bool takes_part =
        node.present(j) && node.h_diag[j] > node.h_floor[j] && !null_holding(node, j);
    chosen[j] = takes_part ? 0 : absent;
    fresh |= takes_part && node.D[j] == 0;
  }
  w.packer.choose(chosen, width);
  const int m = w.packer.count(), stride = (m + 15) & ~15;
  const int* at = w.packer.list();
  const Arena::Mark mark = w.arena.mark();
  const auto floats = [&](std::size_t count) { return w.arena.take<float>(count); };
  const SmallMatrix H{floats(m * stride), m, stride}, V{floats(m * stride), m, stride};
  float *d = floats(stride), *weight = floats(stride), *p = floats(stride);
  double *unit = w.arena.take(stride + 8), *row = w.arena.take(width + 16);

  // H and D are scaled so that H has a unit diagonal.
  for (int i = 0; i < stride; ++i) unit[i] = i < m ? 1 / std::sqrt(node.h_diag[at[i]]) : 0;
  float mean = 1e-30f;
  std::fill_n(row, width + 16, 0.0);
  for (int i = 0; i < m; ++i) {
    node.H.row(at[i], width, row);
    w.packer.pack(row, row, 0);
    for (int q = 0; q < stride; ++q) H.row(i)[q] = float(row[q] * unit[q] * unit[i]);
    d[i] = float(node.D[at[i]] * unit[i] * unit[i]);
    if (fresh) {  // Gershgorin's circles give a feasible start
      d[i] = 0.05f;
      for (int q = 0; q < m; ++q) d[i] += std::abs(H.row(i)[q]);
    }
    const double beta = node.beta[at[i]] * unit[i];
    weight[i] = float(std::min(beta * beta / (d[i] * allowance(w, node, node.lo)), 1e6));
    mean += weight[i] / m;
  }
  for (int i = 0; i < m; ++i)
    weight[i] = (std::min(weight[i] / mean, float(PAR(wcap, 4))) + float(PAR(wadd, 0.5))) /
                (1 + PAR(wadd, 0.5));
  const auto load_difference = [&] {
    for (int i = 0; i < m; ++i) {
      for (int q = 0; q < stride; ++q) V.row(i)[q] = -H.row(i)[q];
      V.row(i)[i] += d[i];
    }
  };

  load_difference();
  bool feasible = V.sweep_all(p);
  const int sweeps = fresh ? PAR(sw0, 6) : PAR(sw1, 2);
  const float first_sigma = fresh ? 0.5f : PAR(sig0, 0.1), last_sigma = PAR(sig1, 0.05);
  for (int sweep = 0; sweep < sweeps && feasible; ++sweep) {
    const float sigma =
        first_sigma * std::pow(last_sigma / first_sigma, sweep / std::max(sweeps - 1.0f, 1.0f));
    for (int j = 0; j < m; ++j) {
      std::copy_n(V.row(j), stride, p);
      const float room = -1 / p[j];  // how far d[j] could fall
      const float step = std::min(sigma / weight[j], 0.9f) * d[j] - room;
      V.subtract(p, -step * room / (room + step), sweep + 1 < sweeps ? 0 : j + 1);
      d[j] += step;
    }
  }
  load_difference();
  if (feasible && V.is_positive_definite()) {
    std::fill_n(node.D, width, 0.0);
    for (int i = 0; i < m; ++i) node.D[at[i]] = (1 + 1e-6 * m) * d[i] * node.h_diag[at[i]];
    for (int j = 0; j < width; ++j) node.v[j] = node.D[j] > 0 ? node.v[j] : 0;
  }
  w.arena.release(mark);
  w.spend(std::int64_t(sweeps + 1) * m * m * stride / 16);
}

}  // namespace leapwise::LEAPWISE_TARGET
