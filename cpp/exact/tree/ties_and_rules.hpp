// The pruning that only ties, wide terms and rules call for. Most searches need none of it.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "exact/tree/steps.hpp"

LEAPWISE_BEGIN_SIMD

// A term that F spans has left the candidates, but the tie rule must know that no model here holds
// it.
inline void exclude_spanned_terms(Workspace& w, const Node& node) {
  std::fill(w.widths.begin(), w.widths.end(), 0);
  for_each_term(w, node, [&](int term, std::span<const int>) { w.widths[term] = 1; });
  const auto is_open = [&](int other) { return w.is_open(other); };
  for (int term = 0; term < w.terms.count(); ++term)
    if (!w.widths[term] && is_open(term) && std::ranges::none_of(w.terms.needed_by(term), is_open))
      w.decisions.exclude(term);
}

// Closes the sizes at which every model here could only tie with the leaders, and would lose.
[[gnu::noinline]] inline void close_by_tie_rule(Workspace& w, Node& node) {
  if (node.all_tie) exclude_spanned_terms(w, node);
  const auto is_lost = [&](int size) {
    if (w.board.cutoff(size) < 0) return true;
    const std::optional<Subset> rival = w.board.tie_to_beat(size, node.drop.least_rss());
    return rival && w.decisions.all_after(*rival);
  };
  close_sizes(node, [&](int count) { return w.for_all_sizes(count, is_lost); });
}

// Closes the sizes that whole terms cannot add up to.
[[gnu::noinline]] inline void close_by_widths(Workspace& w, Node& node) {
  const int room = node.room();
  int singles = 0, widest = 1;
  bool rivals = false;
  std::fill(w.widths.begin(), w.widths.end(), 0);
  for_each_term(w, node, [&](int term, std::span<const int> positions) {
    const int width = w.widths[term] = static_cast<int>(positions.size());
    singles += width == 1;
    if (width <= room) widest = std::max(widest, width);
    rivals |= !w.terms.rivals(term).empty();
  });
  // Enough single columns fill every gap, and the bounds by term see what their number allows.
  if (singles >= widest && !rivals && (!w.counts_terms || node.by_terms) &&
      w.cutoff(node.lo) < infinity && w.cutoff(node.hi) < infinity)
    return;
  const auto reachable = w.decisions.reachable(w.widths, room);
  close_sizes(node, [&](int size) { return !reachable[size - node.forced]; });
}

// Returns whether any term was too wide for every open size.
[[gnu::noinline]] inline bool exclude_wide_terms(Workspace& w, Node& node) {
  const int first = w.decisions.length(), room = node.room();
  for_each_term(w, node, [&](int term, std::span<const int>) {
    if (w.dependence.redundancy.least_width[term] > room && w.is_open(term))
      w.decisions.exclude(term);
  });
  if (w.decisions.length() == first) return false;
  if (room <= 2) discard_inverse(node);
  follow_exclusions(w, node, first, room > 2);
  return true;
}

// Closes the sizes that rules or ties put out of reach, and notes whether the models left all tie.
inline void close_by_ties_and_rules(Workspace& w, Node& node) {
  if (w.decisions.limits_sizes && node.is_open()) close_by_widths(w, node);
  if (w.board.has_surplus_ties()) close_by_tie_rule(w, node);
  // Where the candidates are dependent, all models of full rank have one span.
  node.all_tie |= node.lo == node.drop.rank_limit && node.top() > node.drop.rank_limit;
}

// No bound ends a subtree of ties, so one without a single allowed model would be searched whole.
inline bool may_hold_a_model(Workspace& w, const Node& node) {
  return w.decisions.plain || !w.judge.is_dead_end(w.decisions.forced(), node.forced);
}

// Candidates that gain nothing make all models tie, which matters once ties are in surplus.
inline void look_for_ties(const Workspace& w, Node& node) {
  node.all_tie =
      node.add.rss <= node.drop.rss * (1 + tuning::no_gain) && w.board.has_surplus_ties();
}

LEAPWISE_END_SIMD
