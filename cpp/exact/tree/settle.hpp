// All that a node does before it branches: solve the easy sizes, and bound the rest.
#pragma once

#include "exact/tree/dual_bound.hpp"
#include "exact/tree/easy_sizes.hpp"

LEAPWISE_BEGIN_SIMD

// Closes the sizes that F and C together, less a cost, cannot win. True if some stay open.
inline bool close_by_rss(const Workspace& w, Node& node, double cost = 0) {
  while (node.is_open() && allowance(w, node, node.hi) < cost) --node.hi;
  return node.is_open();
}

// A term that F spans has left the frame, but the tie rule must know that no model here holds it.
inline void exclude_spanned_terms(Workspace& w, const Node& node) {
  std::fill(w.widths.begin(), w.widths.end(), 0);
  for_each_group(w, node, [&](int term, std::span<const int>) { w.widths[term] = 1; });
  const auto is_open = [&](int term) { return w.decisions.state(term) == Decisions::open; };
  for (int term = 0; term < w.terms.count(); ++term)
    if (!w.widths[term] && is_open(term) && std::ranges::none_of(w.terms.needed_by(term), is_open))
      w.decisions.exclude(term);
}

[[gnu::noinline]] inline void close_by_tie_rule(Workspace& w, Node& node) {
  if (node.flat) exclude_spanned_terms(w, node);
  const auto loses_tie = [&](int size) {
    if (!w.board.may_only_tie(size, node.rss_all / node.slack)) return false;
    const std::optional<Subset> rival = w.board.tie_to_beat(size, node.rss_all / node.slack);
    return rival && w.decisions.all_after(*rival);
  };
  close_sizes(node, [&](int count) {
    for (int size = std::max(count - w.overcount, w.least_size);
         size <= std::min(count, w.most_size); ++size)
      if (w.board.cutoff(size) >= 0 && !loses_tie(size)) return false;
    return true;
  });
}

// Closes the sizes that whole terms cannot add up to.
[[gnu::noinline]] inline void close_by_widths(Workspace& w, Node& node) {
  const int room = node.hi - node.forced;
  int singles = 0, widest = 1;
  bool rivals = false;
  std::fill(w.widths.begin(), w.widths.end(), 0);
  for_each_group(w, node, [&](int term, std::span<const int> positions) {
    const int width = w.widths[term] = static_cast<int>(positions.size());
    singles += width == 1;
    if (width <= room) widest = std::max(widest, width);
    rivals |= !w.terms.rivals(term).empty();
  });
  // Enough single columns fill every gap.
  if (singles >= widest && !rivals && w.cutoff(node.lo) < infinity && w.cutoff(node.hi) < infinity)
    return;
  const auto reachable = w.decisions.reachable(w.widths, room);
  close_sizes(node, [&](int size) { return !reachable[size - node.forced]; });
}

// Returns whether any term was too wide for every open size.
[[gnu::noinline]] inline bool exclude_wide_terms(Workspace& w, Node& node) {
  const int first = w.decisions.length(), room = node.hi - node.forced;
  for_each_group(w, node, [&](int term, std::span<const int>) {
    if (w.ground.dependence.sure_width[term] > room && w.decisions.state(term) == Decisions::open)
      w.decisions.exclude(term);
  });
  if (w.decisions.length() == first) return false;
  if (room <= 2) node.has_inverse = node.has_dual = false, node.nullity = 0;
  if (!follow_decisions(w, node, first, unknown_position)) rebuild(w, node);
  if (room > 2) tidy(w, node);
  return true;
}

// True if some sizes stay open.
inline bool settle(Workspace& w, Node& node) {
  ++w.nodes;
  w.work += 40 + 2 * node.width;
  w.has_relaxed = false;
  node.lo = std::max(node.lo, node.forced);
  node.hi = std::min({node.hi, node.top(), node.rank_limit});
  if (!close_by_rss(w, node)) return false;
  if (node.lo == node.forced) {
    if (node.rss_forced <= w.cutoff(node.lo)) offer(w, node, {}, node.rss_forced);
    ++node.lo;
  }
  if (w.decisions.limits_sizes && node.is_open()) close_by_widths(w, node);
  if (w.board.crowded()) close_by_tie_rule(w, node);
  if (!node.is_open()) return false;
  node.flat |= node.lo == node.rank_limit && node.top() > node.rank_limit;
  // No bound ends a flat subtree, so one without a single allowed model would be searched whole.
  if (node.flat)
    return w.decisions.plain || !w.judge.is_dead_end(w.decisions.forced(), node.forced);

  if (node.lo == node.forced + 1) solve_singles(w, node), ++node.lo;
  if (node.has_inverse && node.is_open()) {
    compute_drop_costs(w, node);
    for (; node.is_open() && node.hi >= node.top() - 1; --node.hi) solve_largest(w, node, node.hi);
    const int before = node.hi - node.lo;
    if (w.ground.bounds != Bounds::dual) close_by_drop_costs(w, node);
    const int between = node.hi - node.lo;
    if (w.use_dual && node.is_open() && node.hi > node.forced + 2)
      w.has_relaxed = close_by_dual(w, node);
    w.pruned.simple += before - between;
    w.pruned.dual += between - (node.hi - node.lo);
  }
  if (w.terms.has_groups() && node.is_open() && exclude_wide_terms(w, node)) return settle(w, node);
  if (node.is_open() && node.lo == node.forced + 2 && solve_pairs(w, node)) ++node.lo;
  node.flat = node.rss_forced <= node.rss_all * (1 + 1e-13) && w.board.crowded();
  return node.is_open();
}

LEAPWISE_END_SIMD
