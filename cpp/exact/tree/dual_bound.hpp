// With M = diag(D) - H, dropping any d candidates costs at least
// (the sum of the d smallest (beta + M v)² / D) - v'Mv, whatever v is.
#pragma once

#include "exact/tree/diagonal.hpp"

namespace leapwise::LEAPWISE_TARGET {

typedef std::int32_t Keys __attribute__((vector_size(LEAPWISE_VECTOR_BYTES), may_alias));
typedef std::int32_t HalfKeys __attribute__((vector_size(LEAPWISE_VECTOR_BYTES / 2), may_alias));
typedef float HalfFloats __attribute__((vector_size(LEAPWISE_VECTOR_BYTES / 2), may_alias));

class DualBound {
 public:
  DualBound(Workspace& workspace, Node& bounded)
      : w(workspace), node(bounded), width(node.width), mark(w.arena.mark()) {
    Mv = w.arena.take(5 * width);
    inverse_d = Mv + width;
    u = inverse_d + width;
    cost = u + width;
    product = cost + width;
    keys = w.arena.take<std::int32_t>(width + 8);
    rank = w.arena.take<std::int32_t>(width + 8);
    present = w.arena.take<int>(width + 8);
    list_present(node.c, width, present);
    scale = 1 / std::max(allowance(w, node, node.lo), 1e-100);
    multiply(node.v);
    for (int q = 0; q < width; q += lanes) {
      const Vec D = load(node.D + q);
      store(Mv + q, D * load(node.v + q) - load(product + q));
      store(inverse_d + q, D > 0 ? 1 / D : Vec{});
    }
  }
  ~DualBound() { w.arena.release(mark); }

  // Computes each candidate's cost at the current v, and their order.
  void evaluate() {
    Vec vMv{}, size{};
    for (int q = 0; q < width; q += lanes) {
      const Vec v = load(node.v + q), z = load(node.beta + q) + load(Mv + q);
      const Vec step = z * load(inverse_d + q);
      store(u + q, step);
      store(cost + q, z * step);
      vMv += v * load(Mv + q);
      size += v * v * load(node.D + q);
    }
    penalty = sum(vMv + 1e-9 * size);
    if (w.terms.has_groups()) share_within_terms();
    rank_costs();
    w.work += node.m * width / 8 + 2 * width;
  }

  // Near ties may be out of order, so the sum is rounded down by more than they differ.
  double least_cost(int dropped) const {
    Vec total{};
    for (int q = 0; q < width; q += lanes) total += ranks(q) < dropped ? load(cost + q) : Vec{};
    return sum(total) * (1 - 0x1p-12) - penalty;
  }

  // Moves v towards the best reply to dropping this many.
  void improve(int dropped, double rate) {
    for (int q = 0; q < width; q += lanes) store(u + q, ranks(q) < dropped ? load(u + q) : Vec{});
    multiply(u);
    for (int q = 0; q < width; q += lanes) {
      const Vec target = load(u + q), v = load(node.v + q), old = load(Mv + q);
      store(Mv + q, old + rate * (load(node.D + q) * target - load(product + q) - old));
      store(node.v + q, v + rate * (target - v));
    }
  }

 private:
  Bits ranks(int q) const {
    return __builtin_convertvector(*reinterpret_cast<const HalfKeys*>(rank + q), Bits);
  }

  void multiply(const double* x) {
    for (int q = 0; q < width; q += lanes)
      store(product + q, load(x + q) != 0 ? Vec{} : splat(absent));
    const int count = list_present(product, width, w.rows);
    node.H.times(x, w.rows, count, width, product);
    w.work += count * width / 8;
  }

  // A term is dropped whole, so its columns may as well have their mean cost.
  void share_within_terms() {
    for_each_group(w, node, [&](int term, std::span<const int> positions) {
      if (positions.size() == 1 || !is_whole(w, term)) return;
      double total = 0;
      for (int j : positions) total += cost[j];
      for (int j : positions) cost[j] = total / double(positions.size());
    });
  }

  // Counts, without branches. A key is the cost in single precision with the position in its low
  // bits; absent candidates come last.
  void rank_costs() {
    static_assert(widest_inverse <= 1024);
    HalfKeys position = __builtin_convertvector(lane_numbers(), HalfKeys);
    for (int q = 0; q < width; q += lanes, position += lanes) {
      const Vec x = load(cost + q);
      const Vec bounded = x == x ? smaller(scale * x + 1e-30, splat(1e30)) : splat(1e31);
      const HalfKeys bits = HalfKeys(__builtin_convertvector(bounded, HalfFloats));
      *reinterpret_cast<HalfKeys*>(keys + q) = (bits & ~1023) | position;
    }
    if (width % float_lanes) *reinterpret_cast<HalfKeys*>(keys + width) = HalfKeys{};
    const auto block = [&]<int Count>(int q) {
      Keys own[Count], below[Count] = {};
      for (int k = 0; k < Count; ++k) own[k] = reinterpret_cast<const Keys*>(keys + q)[k];
      for (int i = 0; i < node.m; ++i) {
        const std::int32_t key = keys[present[i]];
        for (int k = 0; k < Count; ++k) below[k] = key < own[k] ? below[k] + 1 : below[k];
      }
      for (int k = 0; k < Count; ++k) reinterpret_cast<Keys*>(rank + q)[k] = below[k];
    };
    int q = 0;
    for (; q + 3 * float_lanes < width; q += 4 * float_lanes) block.template operator()<4>(q);
    switch ((width - q + float_lanes - 1) / float_lanes) {
      case 1:
        return block.template operator()<1>(q);
      case 2:
        return block.template operator()<2>(q);
      case 3:
        return block.template operator()<3>(q);
    }
  }

  Workspace& w;
  Node& node;
  const int width;
  const Arena::Mark mark;
  double *Mv, *inverse_d, *u, *cost, *product;
  std::int32_t *keys, *rank;
  int* present;
  double scale, penalty = 0;
};

inline void close_by_dual(Workspace& w, Node& node) {
  if (!(allowance(w, node, node.lo) < infinity)) return;
  if (!node.has_dual || w.nodes - node.tightened_at > PAR(every, 4) * node.m) tighten(w, node);
  DualBound bound(w, node);
  const auto hopeless = [&](int size) {
    return bound.least_cost(node.top() - size) > allowance(w, node, size);
  };
  for (int round = 0;; ++round) {
    bound.evaluate();
    while (node.is_open() && hopeless(node.hi)) --node.hi;
    while (node.lo < node.hi && hopeless(node.lo)) ++node.lo;
    if (!node.is_open() || round == PAR(rounds, 3)) return;
    bound.improve(node.top() - (node.lo + node.hi) / 2, PAR(rate, 0.3));
  }
}

}  // namespace leapwise::LEAPWISE_TARGET
