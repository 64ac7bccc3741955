// The best models with two columns more than F.
#pragma once

#include <algorithm>
#include <vector>

#include "exact/tree/offers.hpp"
#include "exact/tree/row_reader.hpp"
#include "exact/tree/wide_root.hpp"

LEAPWISE_BEGIN_SIMD

inline double work_of_pairs(const Node& node) {
  return node.m * (node.width / 8.0) + work_of_reading(node, 0.5 * node.m * node.m);
}

// A set gains at least g exactly where its block of T = S - cc'/g is not positive definite. For a
// pair that means |T_ij| >= r_i r_j with r = sqrt(diag T), which needs no division.
class PairScreen {
 public:
  PairScreen(Workspace& workspace, Node& parent)
      : w(workspace), node(parent), a(w.scratch), r(a + node.width) {}

  // False if a single column already gains enough, which branching deals with better.
  bool prepare() {
    cutoff = w.cutoff(node.forced + 2);
    if (!(node.add.rss > cutoff)) return false;
    inverse_gain = 1 / (node.add.rss - cutoff);
    unsigned any = 0;
    for (int q = 0; q < node.width; q += lanes) {
      const Vec c = load(node.add.c + q), scaled = inverse_gain * c;
      const Vec t = load(node.add.s_diag + q) - scaled * c;
      any |= at_most(t, Vec{});
      store(a + q, scaled);
      store(r + q, root(t));
    }
    return !any;
  }

  void scan() {
    const int count = list_present(node.add.c, node.width, w.rows);
    if (w.is_estimating) return void(w.work += std::int64_t(work_of_pairs(node)));
    if (!node.add.S.base) return scan_unstored();
    node.add.S.with_pending<most_pending>([&]<int Pending>() { scan_stored<Pending>(count); });
  }

  static constexpr int most_pending = 2;

 private:
  // Screens four rows against the columns before `length`.
  template <int Pending>
  bool any_in(const double* const (&s)[4], const int* rows, int length) const {
    const double *l = node.add.S.pending, *c = node.add.c;
    const int width = node.width;
    double ai[4], ri[4], li[4][Pending + 1];
    for (int i = 0; i < 4; ++i) {
      ai[i] = a[rows[i]];
      ri[i] = r[rows[i]];
      for (int k = 0; k < Pending; ++k) li[i][k] = node.add.S.scales[k] * l[k * width + rows[i]];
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
        s[i] = node.add.S.base + std::size_t(rows[i]) * node.width;
      }
      if (any_in<Pending>(s, rows, rows[0]))
        for (int i = 0; i < std::min(end, 4); ++i) {
          double* row = r + node.width;
          node.add.S.subtract_pending(s[i], rows[i], node.width, rows[i],
                                      [=](int q, Vec x) { store(row + q, x); });
          examine(rows[i], row);
        }
    }
    w.work += std::int64_t(count) * node.width / 8;
  }

  // The rows go in batches, from the last. Each batch is twice as large as the one before, unless
  // that passed many pairs and so may have lowered the cutoff.
  [[gnu::noinline]] void scan_unstored() {
    consider_all_products(w, node, 0.5 * node.m * node.m);
    const Arena::Mark mark = w.arena.mark();
    int* list = w.arena.take<int>(node.width + lanes);
    double* chosen = std::copy_n(node.add.c, node.width, w.arena.take(node.width)) - node.width;
    for (int panels = 1, m; (m = list_present(chosen, node.width, list)) > 1;) {
      const int count = std::min(m, panels * panel_width);
      const auto work = std::int64_t(work_of_reading(node, count * (m - 0.5 * count)));
      const bool is_quiet = scan_last({list, list + m}, count, work) < count;
      if (is_quiet && work < tuning::work_per_batch) panels *= 2;
      finish_with_columns(w, node, chosen, list[m - count]);
    }
    w.arena.release(mark);
  }

  // Screens the pairs that hold one of the last `count` listed positions. Returns how many passed.
  int scan_last(std::span<const int> list, int count, std::int64_t work) {
    const Arena::Mark mark = w.arena.mark();
    const int team = w.team_for(work), m = static_cast<int>(list.size());
    RowReader* readers = RowReader::for_team(w.arena, node, team);
    std::vector<std::vector<Lead>> found(team);
    w.run_tasks(team, (count - 1) / panel_width + 1, work, [&](int task, int member) {
      const int end = m - task * panel_width, first = std::max(end - panel_width, m - count);
      RowReader& reader = readers[member];
      reader.read(list.subspan(first, end - first), list.first(end));
      for (int top = end; top > first; top -= 4) {
        int rows[4];
        const double* s[4];
        for (int i = 0; i < 4; ++i) {
          rows[i] = list[std::max(top - 1 - i, first)];
          s[i] = reader.row(std::max(top - 1 - i - first, 0));
        }
        if (!any_in<0>(s, rows, rows[0])) continue;
        for (int i = 0; i < std::min(top - first, 4); ++i)
          list_leads(rows[i], s[i], [&](Lead lead) { found[member].push_back(lead); });
      }
    });
    w.arena.release(mark);
    for (int member = 1; member < team; ++member)
      found[0].insert(found[0].end(), found[member].begin(), found[member].end());
    follow(found[0].data(), static_cast<int>(found[0].size()));
    return static_cast<int>(found[0].size());
  }

  // Offers the pairs of i with an earlier column that pass, given row i of S.
  [[gnu::noinline]] void examine(int i, const double* s) {
    const Arena::Mark mark = w.arena.mark();
    Lead* leads = w.arena.take<Lead>(i);
    int count = 0;
    list_leads(i, s, [&](Lead lead) { leads[count++] = lead; });
    follow(leads, count);
    w.arena.release(mark);
  }

  template <class Take>
  void list_leads(int i, const double* s, Take take) const {
    const double t = node.add.c[i] / node.add.s_diag[i], rss = node.add.rss - t * node.add.c[i];
    for (int q = 0; q < i; q += lanes) {
      unsigned passed =
          at_most(r[i] * load(r + q), magnitude(load(s + q) - a[i] * load(node.add.c + q)));
      for (; passed; passed &= passed - 1) {
        const int j = q + __builtin_ctz(passed);
        if (j >= i) break;
        const double c = node.add.c[j] - t * s[j],
                     d = node.add.s_diag[j] - s[j] * s[j] / node.add.s_diag[i];
        take(Lead{d > 0 ? rss - c * c / d : -infinity, {j, i}});
      }
    }
  }

  void follow(Lead* leads, int count) {
    follow_leads(w, leads, count, node.forced + 2, 1,
                 [&](const Lead& lead) { offer(w, node, lead.positions, lead.rss); });
    if (w.cutoff(node.forced + 2) < cutoff) prepare();
  }

  Workspace& w;
  Node& node;
  double *const a, *const r;
  double cutoff = 0, inverse_gain = 0;
};

// Returns whether the size was solved.
inline bool solve_pairs(Workspace& w, Node& node) {
  PairScreen screen(w, node);
  if (!screen.prepare()) return false;
  if (node.add.S.base && node.add.S.count > PairScreen::most_pending && !w.is_estimating)
    apply_pending(w, node, node.add.S);
  screen.scan();
  return true;
}

LEAPWISE_END_SIMD
