// The best models with two columns more than F. On wide data this is nearly all the work.
#pragma once

#include <algorithm>

#include "exact/tree/offers.hpp"
#include "exact/tree/storage.hpp"

LEAPWISE_BEGIN_SIMD

// A set gains at least g exactly where its block of T = S - cc'/g is not positive definite. For a
// pair that means |T_ij| >= r_i r_j with r = sqrt(diag T), which needs no division.
class PairScreen {
 public:
  PairScreen(Workspace& workspace, const Node& parent)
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
    if (w.is_estimating) {
      w.work += std::int64_t(count) * node.width / 8 *
                (node.width <= tuning::widest_stored ? 1 : node.add.S.factor_rows / 4);
      return;
    }
    if (!node.add.S.base) return scan_unstored();
    switch (node.add.S.count) {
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

  void scan_unstored() {
    const Arena::Mark mark = w.arena.mark();
    const std::size_t width = node.width;
    double* block = w.arena.take(8 * width);
    for (int first = 0; first < node.width; first += 8) {
      eight_products(node.add.S.factor, width, 0, node.add.S.factor_rows, first, first + 8, block);
      for (int half = 0; half < 8; half += 4) {
        int rows[4];
        const double* s[4];
        for (int i = 0; i < 4; ++i) {
          double* row = block + (half + i) * width;
          rows[i] = first + half + i;
          node.add.S.subtract_pending(row, rows[i], node.width, first + 8,
                                      [=](int q, Vec x) { store(row + q, x); });
          row[rows[i]] = absent;
          s[i] = row;
        }
        if (any_in<0>(s, rows, rows[3]))
          for (int i = 0; i < 4; ++i) examine(rows[i], s[i]);
      }
      w.spend(std::int64_t(node.add.S.factor_rows + 8) * first);
    }
    w.arena.release(mark);
  }

  // Offers the pairs of i with an earlier column that pass, given row i of S.
  [[gnu::noinline]] void examine(int i, const double* s) {
    const Arena::Mark mark = w.arena.mark();
    Lead* leads = w.arena.take<Lead>(i);
    int count = 0;
    const double t = node.add.c[i] / node.add.s_diag[i], rss = node.add.rss - t * node.add.c[i];
    for (int q = 0; q < i; q += lanes) {
      unsigned passed =
          at_most(r[i] * load(r + q), magnitude(load(s + q) - a[i] * load(node.add.c + q)));
      for (; passed; passed &= passed - 1) {
        const int j = q + __builtin_ctz(passed);
        if (j >= i) break;
        const double c = node.add.c[j] - t * s[j],
                     d = node.add.s_diag[j] - s[j] * s[j] / node.add.s_diag[i];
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
  if (node.add.S.base && node.add.S.count > PairScreen::most_pending && !w.is_estimating)
    apply_pending(w, node, node.add.S);
  screen.scan();
  return true;
}

LEAPWISE_END_SIMD
