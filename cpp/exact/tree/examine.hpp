// All that a node does before it branches: solve the easy sizes, and bound the rest.
#pragma once

#include <algorithm>

#include "exact/tree/dual_bound.hpp"
#include "exact/tree/easy_sizes.hpp"
#include "exact/tree/pairs.hpp"
#include "exact/tree/simple_bound.hpp"
#include "exact/tree/term_limit.hpp"
#include "exact/tree/ties_and_rules.hpp"
#include "exact/tree/wide_nodes.hpp"

LEAPWISE_BEGIN_SIMD

// At least the rank of the columns not excluded. Each circuit that is still whole takes one away.
inline int rank_left(const Workspace& w) {
  const auto is_out = [&](int term) { return w.decisions.state(term) == Decisions::out; };
  int rank = w.triangle.p;
  for (int term : w.decisions.trail()) rank -= is_out(term) ? w.terms.width(term) : 0;
  for (const Subset& circuit : w.dependence.redundancy.circuits)
    rank -= std::ranges::none_of(circuit, is_out);
  return rank;
}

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
  if (w.use_dual && node.is_open() &&
      node.room() > (node.m < tuning::least_dual_for_triples ? 3 : 2))
    w.has_relaxed = close_by_dual(w, node);
  w.count_pruned(before - (node.hi - node.lo));
}

// Excludes the candidates that the dual bound has ruled out, if they are enough to repay that.
[[gnu::noinline]] inline bool exclude_hopeless(Workspace& w, Node& node) {
  const bool pays = node.room() >= tuning::least_room_to_exclude &&
                    w.hopeless > tuning::least_hopeless_share * node.m;
  if (!(pays || w.shared.bounds == Bounds::dual) || !w.blur.columns.empty()) return false;
  const int first = w.decisions.length();
  for (int j = 0; j < node.width; ++j)
    if (node.present(j) && std::isnan(w.worth_keeping[j]) && w.is_open(w.term_at(node, j)))
      w.decisions.exclude(w.term_at(node, j));
  w.count_pruned(w.hopeless);
  node.drop.H.reserve(w.arena, node.width, w.hopeless);
  follow_exclusions(w, node, first, !w.is_estimating);
  return true;
}

// If dropping one candidate costs too much, or nearly, only the triples that hold it are left, and
// a branch finds those with one scan of the pairs.
inline bool triples_pay(Workspace& w, const Node& node) {
  if (!node.drop.has_inverse) return true;
  const Vec most = splat(tuning::telling_drop_share * w.allowance(node, node.lo));
  unsigned any = 0;
  for (int q = 0; q < node.width; q += lanes) any |= at_most(most, load(w.drop_cost + q));
  return !any && (!node.dual.exists || node.m <= tuning::widest_cached_triples);
}

// True if some sizes stay open, so that the node must branch.
inline bool examine_node(Workspace& w, Node& node) {
  ++w.nodes;
  w.work += 40 + 2 * node.width;
  w.has_relaxed = false;
  w.preferred = -1;
  w.hopeless = 0;
  node.lo = std::max(node.lo, node.forced);
  node.hi = std::min({node.hi, node.top(), node.drop.rank_limit + w.blur.missed});
  if (!close_by_rss(w, node)) return false;
  if (node.lo == node.forced) solve_smallest(w, node), ++node.lo;

  close_by_ties_and_rules(w, node);
  if (!node.is_open()) return false;
  if (node.all_tie) {
    node.hi = std::min(node.hi, rank_left(w) + w.overcount);
    return node.is_open() && may_hold_a_model(w, node);
  }
  if (w.counts_terms) [[unlikely]] {
    const TermLimit::Outcome outcome = examine_by_terms(w, node);
    if (outcome == TermLimit::changed) return examine_node(w, node);
    if (outcome == TermLimit::examined) return look_for_ties(w, node), node.is_open();
  }

  solve_easy_sizes(w, node);
  bound_other_sizes(w, node);
  if (w.terms.has_groups() && node.is_open() && exclude_wide_terms(w, node))
    return examine_node(w, node);
  if (w.hopeless && node.is_open() && exclude_hopeless(w, node)) return examine_node(w, node);
  bool may_scan = true;
  if (node.gains && node.is_open()) {
    if (inverse_is_due(w, node)) return add_inverse(w, node), examine_node(w, node);
    if (branches_on_size(w, node)) return true;
    may_scan = !bound_by_gains(w, node) || (w.is_testing && w.nodes % 3 == 0);
  }
  // Scans cost m² and m³, so they wait until the bounds have failed to close their size.
  if (may_scan && node.is_open() && node.lo == node.forced + 2 && solve_pairs(w, node)) ++node.lo;
  if (may_scan && node.is_open() && node.lo == node.forced + 3 && triples_pay(w, node) &&
      solve_triples(w, node, w.hopeless ? w.worth_keeping : node.add.c))
    ++node.lo;

  look_for_ties(w, node);
  return node.is_open();
}

LEAPWISE_END_SIMD
