// The simple bound: dropping d candidates costs at least the d-th smallest cost of dropping one.
#pragma once

#include <algorithm>
#include <span>

#include "exact/tree/workspace.hpp"

LEAPWISE_BEGIN_SIMD

// The cost of dropping each candidate alone is delta = beta² / H[j][j], or 0 if it has a part in a
// dependency. The columns of a term leave together, so each costs as much as the dearest.
inline void compute_drop_costs(Workspace& w, const Node& node) {
  double* cost = w.drop_cost;
  for (int q = 0; q < node.width; q += lanes) {
    const Vec beta = load(node.drop.beta + q);
    Vec delta =
        beta * beta / larger(load(node.drop.h_diag + q), load(node.drop.h_floor + q) + 1e-300);
    for (int i = 0; i < node.nulls.count; ++i)
      delta = has_part(w, node, node.null(i), q) ? 0 * beta : delta;
    store(cost + q, delta);
  }
  if (!w.terms.has_groups()) return;
  for_each_term(w, node, [&](int term, std::span<const int> positions) {
    if (positions.size() == 1 || !is_whole(w, term)) return;
    double most = 0;
    for (int j : positions) most = std::max(most, cost[j]);
    for (int j : positions) cost[j] = most;
  });
}

// Closes the sizes that F and C together, less a cost, cannot win. True if some stay open.
inline bool close_by_rss(const Workspace& w, Node& node, double cost = 0) {
  while (node.is_open() && w.allowance(node, node.hi) < cost) --node.hi;
  return node.is_open();
}

inline void close_by_drop_costs(Workspace& w, Node& node) {
  close_sizes(node, [&](int size) {
    const Vec most = splat(w.allowance(node, size));
    int cheap = 0;
    for (int q = 0; q < node.width; q += lanes)
      cheap += count_bits(at_most(load(w.drop_cost + q), most));
    return cheap < node.top() - size;
  });
}

LEAPWISE_END_SIMD
