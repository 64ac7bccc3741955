// From the sets of columns that pass a screen to fitted models on the leaderboard.
//
// A set is completed to whole terms and fitted on R, so a screen need not be exact. Its RSS must
// only never be too high.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "exact/tree/workspace.hpp"

LEAPWISE_BEGIN_SIMD

// Offers the model that F and the candidates at these positions span.
[[gnu::noinline]] inline void offer(Workspace& w, const Node& node, std::span<const int> positions,
                                    double rss) {
  if (w.is_estimating) return;
  const int size = node.forced + static_cast<int>(positions.size());
  Subset subset = w.decisions.forced();
  const std::size_t forced_terms = subset.size();
  for (int j : positions) subset.push_back(w.term_at(node, j));
  if (!w.decisions.plain) {
    // If whole terms make it larger, it is found at that size.
    Subset added(subset.begin() + forced_terms, subset.end());
    int least_size = node.forced;
    for (int t : w.terms.closure(std::move(added)))
      if (w.is_open(t)) least_size += w.dependence.redundancy.least_width[t];
    if (least_size > size) return;
  }
  subset = w.terms.closure(std::move(subset));
  if (w.overcount)
    w.judge.offer(std::move(subset));
  else
    w.judge.offer(std::move(subset), size, std::max(rss, node.drop.least_rss()));
  w.spend(work_of_fit(w, size));
}

// A set of up to two positions that passed a screen, with a lower bound on its RSS.
struct Lead {
  double rss;
  int positions[2];
};

// Takes the best first, since it lowers the cutoff for the rest.
template <class Offer>
[[gnu::noinline]] void follow_leads(Workspace& w, Lead* leads, int count, int size, double slack,
                                    Offer take) {
  for (;;) {
    const double cutoff = w.cutoff(size) * slack;
    count =
        int(std::remove_if(leads, leads + count, [&](const Lead& l) { return l.rss > cutoff; }) -
            leads);
    if (count == 0) return;
    const int batch = 1 + count / tuning::leads_per_batch;
    std::partial_sort(leads, leads + batch, leads + count,
                      [](const Lead& a, const Lead& b) { return a.rss < b.rss; });
    for (int i = 0; i < batch; ++i)
      if (leads[i].rss <= w.cutoff(size) * slack) take(leads[i]);
    leads += batch;
    count -= batch;
  }
}

LEAPWISE_END_SIMD
