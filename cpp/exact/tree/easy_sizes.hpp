// Closed forms for the sizes next to either end of a node.
//
// They screen sets of columns. A set that may beat the cutoff is completed to whole terms and
// fitted on R, so nothing here needs to be exact, only never too high.
#pragma once

#include "exact/tree/steps.hpp"

LEAPWISE_BEGIN_SIMD

// Offers the model that F and the candidates at these positions span.
[[gnu::noinline]] inline void offer(Workspace& w, const Node& node, std::span<const int> positions,
                                    double rss) {
  if (w.probing) return;
  const int size = node.forced + static_cast<int>(positions.size());
  Subset subset = w.decisions.forced();
  const std::size_t forced_terms = subset.size();
  for (int j : positions) subset.push_back(w.term_at(node, j));
  if (!w.decisions.plain) {
    // If whole terms make it larger, it is found at that size.
    Subset added(subset.begin() + forced_terms, subset.end());
    int least_size = node.forced;
    for (int t : w.terms.closure(std::move(added)))
      if (w.decisions.state(t) == Decisions::open) least_size += w.ground.dependence.sure_width[t];
    if (least_size > size) return;
  }
  subset = w.terms.closure(std::move(subset));
  if (w.overcount)
    w.judge.offer(std::move(subset));
  else
    w.judge.offer(std::move(subset), size, std::max(rss, node.rss_all / node.slack));
  w.spend(200 + std::int64_t(size) * size * w.triangle.rows / 16);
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
    const int batch = 1 + count / 16;
    std::partial_sort(leads, leads + batch, leads + count,
                      [](const Lead& a, const Lead& b) { return a.rss < b.rss; });
    for (int i = 0; i < batch; ++i)
      if (leads[i].rss <= w.cutoff(size) * slack) take(leads[i]);
    leads += batch;
    count -= batch;
  }
}

inline void solve_singles(Workspace& w, const Node& node) {
  const Vec gain = splat(node.rss_forced - w.cutoff(node.forced + 1));
  unsigned any = 0;
  for (int q = 0; q < node.width; q += lanes)
    any |= at_most(gain * load(node.s_diag + q), load(node.c + q) * load(node.c + q));
  if (!any) return;
  const Arena::Mark mark = w.arena.mark();
  Lead* leads = w.arena.take<Lead>(node.width);
  int count = 0;
  for (int j = 0; j < node.width; ++j)
    if (node.present(j))
      leads[count++] = {node.rss_forced - node.c[j] * node.c[j] / node.s_diag[j], {j, 0}};
  follow_leads(w, leads, count, node.forced + 1, 1,
               [&](const Lead& lead) { offer(w, node, {lead.positions, 1}, lead.rss); });
  w.arena.release(mark);
}

// The sizes top() and top() - 1, from the drop costs.
inline void solve_largest(Workspace& w, const Node& node, int size) {
  const double cutoff = w.cutoff(size) * node.slack;
  unsigned any = size == node.top();
  for (int q = 0; q < node.width; q += lanes)
    any |= at_most(load(w.drop_cost + q), splat(cutoff - node.rss_all));
  if (!any || node.rss_all > cutoff) return;
  const Arena::Mark mark = w.arena.mark();
  int *all = w.arena.take<int>(node.width + 8), *rest = w.arena.take<int>(node.m);
  list_present(node.c, node.width, all);
  if (size == node.top()) {
    offer(w, node, {all, std::size_t(node.m)}, 0);
  } else {
    Lead* leads = w.arena.take<Lead>(node.m);
    for (int i = 0; i < node.m; ++i) leads[i] = {node.rss_all + w.drop_cost[all[i]], {all[i], 0}};
    follow_leads(w, leads, node.m, size, node.slack, [&](const Lead& lead) {
      std::remove_copy(all, all + node.m, rest, lead.positions[0]);
      offer(w, node, {rest, std::size_t(node.m - 1)}, lead.rss / node.slack);
    });
  }
  w.arena.release(mark);
}

// A set gains at least g exactly where its block of T = S - cc'/g is not positive definite. For a
// pair that means |T_ij| >= r_i r_j with r = sqrt(diag T), which needs no division.
class PairScreen {
 public:
  PairScreen(Workspace& workspace, const Node& parent)
      : w(workspace), node(parent), a(w.scratch), r(a + node.width) {}

  // False if a single column already gains enough, which branching deals with better.
  bool prepare() {
    cutoff = w.cutoff(node.forced + 2);
    if (!(node.rss_forced > cutoff)) return false;
    inverse_gain = 1 / (node.rss_forced - cutoff);
    unsigned any = 0;
    for (int q = 0; q < node.width; q += lanes) {
      const Vec c = load(node.c + q), scaled = inverse_gain * c;
      const Vec t = load(node.s_diag + q) - scaled * c;
      any |= at_most(t, Vec{});
      store(a + q, scaled);
      store(r + q, root(t));
    }
    return !any;
  }

  void scan() {
    const int count = list_present(node.c, node.width, w.rows);
    if (w.probing) {
      w.work += std::int64_t(count) * node.width / 8 *
                (node.width <= widest_stored ? 1 : node.S.factor_rows / 4);
      return;
    }
    if (!node.S.base) return scan_unstored();
    switch (node.S.count) {
      case 0:
        return scan_stored<0>(count);
      case 1:
        return scan_stored<1>(count);
      default:
        return scan_stored<2>(count);
    }
  }

  static constexpr int most_pending = 2;

 private:
  // Screens four rows against the columns before `length`.
  template <int Pending>
  bool any_in(const double* const (&s)[4], const int* rows, int length) const {
    const double *l = node.S.pending, *c = node.c;
    const int width = node.width;
    double ai[4], ri[4], li[4][Pending + 1];
    for (int i = 0; i < 4; ++i) {
      ai[i] = a[rows[i]];
      ri[i] = r[rows[i]];
      for (int k = 0; k < Pending; ++k) li[i][k] = node.S.scales[k] * l[k * width + rows[i]];
    }
    Vec excess[2] = {splat(-1.0), splat(-1.0)};
    for (int q = 0; q < length; q += lanes)
      for (int i = 0; i < 4; ++i) {
        Vec t = load(s[i] + q) - ai[i] * load(c + q);
        for (int k = 0; k < Pending; ++k) t -= li[i][k] * load(l + k * width + q);
        excess[i % 2] = larger(magnitude(t) - ri[i] * load(r + q), excess[i % 2]);
      }
    return at_most(Vec{}, larger(excess[0], excess[1]));
  }

  template <int Pending>
  void scan_stored(int count) {
    for (int end = count; end > 1; end -= 4) {
      int rows[4];
      const double* s[4];
      for (int i = 0; i < 4; ++i) {
        rows[i] = w.rows[std::max(end - 1 - i, 0)];
        s[i] = node.S.base + std::size_t(rows[i]) * node.width;
      }
      if (any_in<Pending>(s, rows, rows[0]))
        for (int i = 0; i < std::min(end, 4); ++i) {
          double* row = r + node.width;
          node.S.subtract_pending(s[i], rows[i], node.width, rows[i],
                                  [=](int q, Vec x) { store(row + q, x); });
          examine(rows[i], row);
        }
    }
    w.work += std::int64_t(count) * node.width / 8;
  }

  void scan_unstored() {
    const Arena::Mark mark = w.arena.mark();
    const std::size_t width = node.width;
    double* block = w.arena.take(8 * width);
    for (int first = 0; first < node.width; first += 8) {
      eight_products(node.S.factor, width, 0, node.S.factor_rows, first, first + 8, block);
      for (int half = 0; half < 8; half += 4) {
        int rows[4];
        const double* s[4];
        for (int i = 0; i < 4; ++i) {
          double* row = block + (half + i) * width;
          rows[i] = first + half + i;
          node.S.subtract_pending(row, rows[i], node.width, first + 8,
                                  [=](int q, Vec x) { store(row + q, x); });
          row[rows[i]] = absent;
          s[i] = row;
        }
        if (any_in<0>(s, rows, rows[3]))
          for (int i = 0; i < 4; ++i) examine(rows[i], s[i]);
      }
      w.spend(std::int64_t(node.S.factor_rows + 8) * first);
    }
    w.arena.release(mark);
  }

  // Offers the pairs of i with an earlier column that pass, given row i of S.
  [[gnu::noinline]] void examine(int i, const double* s) {
    const Arena::Mark mark = w.arena.mark();
    Lead* leads = w.arena.take<Lead>(i);
    int count = 0;
    const double t = node.c[i] / node.s_diag[i], rss = node.rss_forced - t * node.c[i];
    for (int q = 0; q < i; q += lanes) {
      unsigned passed =
          at_most(r[i] * load(r + q), magnitude(load(s + q) - a[i] * load(node.c + q)));
      for (; passed; passed &= passed - 1) {
        const int j = q + __builtin_ctz(passed);
        if (j >= i) break;
        const double c = node.c[j] - t * s[j], d = node.s_diag[j] - s[j] * s[j] / node.s_diag[i];
        leads[count++] = {d > 0 ? rss - c * c / d : -infinity, {j, i}};
      }
    }
    follow_leads(w, leads, count, node.forced + 2, 1,
                 [&](const Lead& lead) { offer(w, node, lead.positions, lead.rss); });
    w.arena.release(mark);
    if (w.cutoff(node.forced + 2) < cutoff) prepare();
  }

  Workspace& w;
  const Node& node;
  double *const a, *const r;
  double cutoff = 0, inverse_gain = 0;
};

// Returns whether the size was solved.
inline bool solve_pairs(Workspace& w, Node& node) {
  PairScreen screen(w, node);
  if (!screen.prepare()) return false;
  if (node.S.base && node.S.count > PairScreen::most_pending && !w.probing)
    apply_pending(w, node, node.S);
  screen.scan();
  return true;
}

LEAPWISE_END_SIMD
