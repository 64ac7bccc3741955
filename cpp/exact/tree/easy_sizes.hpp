// The sizes next to either end of a node, which have closed forms.
#pragma once

#include <algorithm>

#include "exact/tree/offers.hpp"

LEAPWISE_BEGIN_SIMD

// Offers F itself.
inline void solve_smallest(Workspace& w, const Node& node) {
  if (node.add.rss <= w.cutoff(node.forced)) offer(w, node, {}, node.add.rss);
}

// Offers F with one candidate.
inline void solve_singles(Workspace& w, const Node& node) {
  const Vec gain = splat(node.add.rss - w.cutoff(node.forced + 1));
  unsigned any = 0;
  for (int q = 0; q < node.width; q += lanes)
    any |= at_most(gain * load(node.add.s_diag + q), load(node.add.c + q) * load(node.add.c + q));
  if (!any) return;
  const Arena::Mark mark = w.arena.mark();
  Lead* leads = w.arena.take<Lead>(node.width);
  int count = 0;
  for (int j = 0; j < node.width; ++j)
    if (node.present(j))
      leads[count++] = {node.add.rss - node.add.c[j] * node.add.c[j] / node.add.s_diag[j], {j, 0}};
  follow_leads(w, leads, count, node.forced + 1, 1,
               [&](const Lead& lead) { offer(w, node, {lead.positions, 1}, lead.rss); });
  w.arena.release(mark);
}

// Offers F with all the candidates, or all but one. It needs the drop costs.
inline void solve_largest(Workspace& w, const Node& node, int size) {
  const double cutoff = w.cutoff(size) * node.drop.slack;
  unsigned any = size == node.top();
  for (int q = 0; q < node.width; q += lanes)
    any |= at_most(load(w.drop_cost + q), splat(cutoff - node.drop.rss));
  if (!any || node.drop.rss > cutoff) return;
  const Arena::Mark mark = w.arena.mark();
  int *all = w.arena.take<int>(node.width + 8), *rest = w.arena.take<int>(node.m);
  list_present(node.add.c, node.width, all);
  if (size == node.top()) {
    offer(w, node, {all, std::size_t(node.m)}, 0);
  } else {
    Lead* leads = w.arena.take<Lead>(node.m);
    for (int i = 0; i < node.m; ++i) leads[i] = {node.drop.rss + w.drop_cost[all[i]], {all[i], 0}};
    follow_leads(w, leads, node.m, size, node.drop.slack, [&](const Lead& lead) {
      std::remove_copy(all, all + node.m, rest, lead.positions[0]);
      offer(w, node, {rest, std::size_t(node.m - 1)}, lead.rss / node.drop.slack);
    });
  }
  w.arena.release(mark);
}

LEAPWISE_END_SIMD
