// Dropping d candidates costs at least the d-th smallest cost of dropping one.
#pragma once

#include "exact/tree/steps.hpp"

LEAPWISE_BEGIN_SIMD

// Calls visit(term, positions) for each term among the candidates.
template <class Visit>
inline void for_each_group(Workspace& w, const Node& node, Visit visit) {
  const int count = list_present(node.c, node.width, w.rows);
  for (int i = 0, end; i < count; i = end) {
    const int term = w.term_at(node, w.rows[i]);
    for (end = i + 1; end < count && w.term_at(node, w.rows[end]) == term;) ++end;
    visit(term, std::span<const int>(w.rows + i, w.rows + end));
  }
}

// Whether a model that lacks one of the term's columns must lack them all.
inline bool is_whole(const Workspace& w, int term) {
  return w.ground.dependence.sure_width[term] == w.terms.width(term);
}

inline void compute_drop_costs(Workspace& w, const Node& node) {
  double* cost = w.drop_cost;
  for (int q = 0; q < node.width; q += lanes) {
    const Vec beta = load(node.beta + q);
    Vec delta = beta * beta / larger(load(node.h_diag + q), load(node.h_floor + q) + 1e-300);
    for (int i = 0; i < node.nullity; ++i) {
      const Vec part = load(node.nulls + std::size_t(i) * node.width + q);
      delta = part * part > w.dispensable * larger(load(node.h_diag + q), splat(1.0)) ? 0 * beta
                                                                                      : delta;
    }
    store(cost + q, delta);
  }
  if (!w.terms.has_groups()) return;
  for_each_group(w, node, [&](int term, std::span<const int> positions) {
    if (positions.size() == 1 || !is_whole(w, term)) return;
    double most = 0;
    for (int j : positions) most = std::max(most, cost[j]);
    for (int j : positions) cost[j] = most;
  });
}

// What the candidates that a model of this size lacks may cost at most.
inline double allowance(const Workspace& w, const Node& node, int size) {
  return w.cutoff(size) * node.slack - node.rss_all;
}

// Narrows the open sizes from both ends.
template <class Hopeless>
inline void close_sizes(Node& node, Hopeless hopeless) {
  while (node.is_open() && hopeless(node.hi)) --node.hi;
  while (node.lo < node.hi && hopeless(node.lo)) ++node.lo;
}

inline void close_by_drop_costs(Workspace& w, Node& node) {
  close_sizes(node, [&](int size) {
    const Vec most = splat(allowance(w, node, size));
    int cheap = 0;
    for (int q = 0; q < node.width; q += lanes)
      cheap += count_bits(at_most(load(w.drop_cost + q), most));
    return cheap < node.top() - size;
  });
}

LEAPWISE_END_SIMD
