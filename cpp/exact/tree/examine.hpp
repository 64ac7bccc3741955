// All that a node does before it branches: solve the easy sizes, and bound the rest.
#pragma once

#include <algorithm>

#include "exact/tree/dual_bound.hpp"
#include "exact/tree/easy_sizes.hpp"
#include "exact/tree/pairs.hpp"
#include "exact/tree/simple_bound.hpp"
#include "exact/tree/ties_and_rules.hpp"

LEAPWISE_BEGIN_SIMD

// Each of these sizes is closed once its best models have been offered.
inline void solve_easy_sizes(Workspace& w, Node& node) {
  if (node.lo == node.forced + 1) solve_singles(w, node), ++node.lo;
  if (!node.drop.has_inverse || !node.is_open()) return;
  compute_drop_costs(w, node);
  for (; node.is_open() && node.hi >= node.top() - 1; --node.hi) solve_largest(w, node, node.hi);
}

// Closes the sizes at which no model here can beat the cutoff.
inline void bound_other_sizes(Workspace& w, Node& node) {
  if (!node.drop.has_inverse || !node.is_open()) return;
  const int before = node.hi - node.lo;
  if (w.shared.bounds != Bounds::dual) close_by_drop_costs(w, node);
  if (w.use_dual && node.is_open() && node.room() > 2) w.has_relaxed = close_by_dual(w, node);
  if (w.shared.bounds != Bounds::automatic) w.shared.pruned += before - (node.hi - node.lo);
}

// True if some sizes stay open, so that the node must branch.
inline bool examine_node(Workspace& w, Node& node) {
  ++w.nodes;
  w.work += 40 + 2 * node.width;
  w.has_relaxed = false;
  node.lo = std::max(node.lo, node.forced);
  node.hi = std::min({node.hi, node.top(), node.drop.rank_limit + w.blur.missed});
  if (!close_by_rss(w, node)) return false;
  if (node.lo == node.forced) solve_smallest(w, node), ++node.lo;

  close_by_ties_and_rules(w, node);
  if (!node.is_open()) return false;
  if (node.all_tie) return may_hold_a_model(w, node);

  solve_easy_sizes(w, node);
  bound_other_sizes(w, node);
  if (w.terms.has_groups() && node.is_open() && exclude_wide_terms(w, node))
    return examine_node(w, node);
  // Pairs cost m², so they wait until the bounds have failed to close their size.
  if (node.is_open() && node.lo == node.forced + 2 && solve_pairs(w, node)) ++node.lo;

  look_for_ties(w, node);
  return node.is_open();
}

LEAPWISE_END_SIMD
