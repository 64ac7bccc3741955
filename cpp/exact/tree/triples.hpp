// The best models with three columns more than F. On correlated or wide data this is most of the
// work.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "exact/tree/offers.hpp"
#include "exact/tree/row_reader.hpp"
#include "exact/tree/strong_pairs.hpp"
#include "exact/tree/triple_screen.hpp"
#include "exact/tree/wide_root.hpp"

LEAPWISE_BEGIN_SIMD

inline double work_of_triples(double m) { return 100 + m * m * (0.4 + m / 70); }
inline double work_of_triples(const Node& node) {
  return work_of_triples(node.m) +
         (node.add.S.base ? 0 : work_of_reading(node, 1.0 * node.m * node.m));
}

// Each triple that passes is fitted, and those fits may cost about as much as the scan.
inline PassedTriples room_for_triples(const Workspace& w, const Node& node, double work) {
  const double fits = work / tuning::work_per_fit_work / double(work_of_fit(w, node.forced + 3));
  return {{}, std::size_t(tuning::least_triples_fitted + fits)};
}

inline constexpr int most_pending_in_triples = 3;

// Incomplete if there are so many strong pairs that screening all the triples would be quicker.
inline PassedTriples screen_strong_pairs(Workspace& w, const Node& node, const double* chosen) {
  StrongPairs screen(w, node, chosen, node.add.rss - w.cutoff(node.forced + 3));
  if (!screen.is_usable) return {{}, 0, false};
  node.add.S.with_pending<most_pending_in_triples>([&]<int Pending>() { screen.fill<Pending>(); });
  const double each = tuning::work_per_strong_pair + 2.0 * node.width / float_lanes;
  const double budget = std::min<double>(work_of_triples(screen.rows), tuning::work_per_batch);
  const int most = int(budget / each), count = screen.find(most);
  if (count > most) return {{}, 0, false};
  PassedTriples passed = room_for_triples(w, node, count * each);
  w.work += std::int64_t(count * each);
  if (!w.is_estimating) screen.scan(count, passed);
  return passed;
}

// For a node so narrow that all of T fits in the cache.
template <class Number>
inline PassedTriples screen_all_triples(Workspace& w, const Node& node, const double* chosen) {
  const TripleScreen<Number> screen(w.arena, node, chosen,
                                    node.add.rss - w.cutoff(node.forced + 3));
  const double work = work_of_triples(screen.count) * sizeof(Number) / sizeof(float);
  PassedTriples passed = room_for_triples(w, node, work);
  if (!(passed.is_complete = screen.is_usable)) return passed;
  w.work += std::int64_t(work);
  if (w.is_estimating) return passed;
  const typename TripleScreen<Number>::Rows T{screen.take_rows(w.arena, screen.count), 0,
                                              screen.count};
  const auto row = [base = node.add.S.base, width = node.width](int, std::size_t j) {
    return base + j * width;
  };
  node.add.S.with_pending<most_pending_in_triples>(
      [&]<int Pending>() { screen.template fill<Pending>(T, 0, T.end, row); });
  screen.scan(T, T, screen.take_factors(w.arena), passed);
  return passed;
}

// Screens the triples that hold one of the last `batch` chosen columns. Only their rows of T are
// stored, and the others stream past them in blocks.
template <class Number>
inline PassedTriples screen_last_triples(Workspace& w, const Node& node, const double* chosen,
                                         int batch) {
  using Rows = typename TripleScreen<Number>::Rows;
  const TripleScreen<Number> screen(w.arena, node, chosen,
                                    node.add.rss - w.cutoff(node.forced + 3));
  const int m = screen.count;
  const double work =
      (work_of_triples(m) - work_of_triples(m - batch)) * sizeof(Number) / sizeof(float) +
      work_of_reading(node, 0.5 * m * m);
  PassedTriples passed = room_for_triples(w, node, work);
  if (!(passed.is_complete = screen.is_usable)) return passed;
  const int team = w.team_for(std::int64_t(work));
  const int height = w.is_testing                    ? 2
                     : m > tuning::widest_tall_block ? 2 * panel_width
                                                     : 4 * panel_width;
  RowReader* readers = RowReader::for_team(w.arena, node, team);
  const auto fill = [&](Rows out, int from, int to, int member) {
    for (int first = from; first < to; first += panel_width) {
      const int end = std::min(first + panel_width, to);
      RowReader& reader = readers[member];
      reader.read({screen.list + first, screen.list + end}, {screen.list, screen.list + end});
      screen.template fill<0>(out, first, end,
                              [&](int i, std::size_t) { return reader.row(i - first); });
    }
  };
  const Rows pivots{screen.take_rows(w.arena, batch), m - batch, m};
  w.run_tasks(team, (batch - 1) / panel_width + 1, 0, [&](int task, int member) {
    const int first = pivots.first + task * panel_width;
    fill(pivots, first, std::min(first + panel_width, m), member);
  });

  std::vector<PassedTriples> found(team, passed);
  std::vector<std::pair<Number*, Number*>> scratch;
  for (int member = 0; member < team; ++member)
    scratch.emplace_back(screen.take_rows(w.arena, height), screen.take_factors(w.arena));
  const int blocks = (m - 1) / height + 1;
  w.run_tasks(team, blocks, std::int64_t(work), [&](int task, int member) {
    if (!found[member].is_complete) return;
    const int first = (blocks - 1 - task) * height;
    const Rows block{scratch[member].first, first, std::min(first + height, m)};
    fill(block, block.first, block.end, member);
    screen.scan(pivots, block, scratch[member].second, found[member]);
  });
  for (const PassedTriples& each : found) {
    passed.triples.insert(passed.triples.end(), each.triples.begin(), each.triples.end());
    passed.is_complete &= each.is_complete;
  }
  return passed;
}

// Offers what passes screen(), which runs again as long as that lowers the cutoff and so may pass
// fewer. False if too many passed.
template <class Screen>
inline bool follow_screen(Workspace& w, const Node& node, Screen screen) {
  for (;;) {
    const double cutoff = w.cutoff(node.forced + 3);
    const Arena::Mark mark = w.arena.mark();
    const PassedTriples passed = screen();
    w.arena.release(mark);
    for (const std::array<int, 3>& positions : passed.triples) offer(w, node, positions, 0);
    if (passed.is_complete || !(w.cutoff(node.forced + 3) < cutoff)) return passed.is_complete;
  }
}

// Follows screen(Number), in single precision unless that passes too many. False if double
// precision does too.
template <class Screen>
inline bool follow_triples(Workspace& w, const Node& node, Screen screen) {
  if (w.single_triples.is_due()) {
    const bool solved = follow_screen(w, node, [&] { return screen(float{}); });
    w.single_triples.record(solved);
    if (solved) return true;
  }
  return follow_screen(w, node, [&] { return screen(double{}); });
}

inline bool solve_by_strong_pairs(Workspace& w, const Node& node, const double* chosen) {
  const LazyMatrix& S = node.add.S;
  if (!S.is_stored() || S.count > most_pending_in_triples ||
      node.width > tuning::widest_with_strong_pairs || (w.is_testing && w.nodes % 2) ||
      !w.strong_pairs.is_due())
    return false;
  const bool solved = follow_screen(w, node, [&] { return screen_strong_pairs(w, node, chosen); });
  w.strong_pairs.record(solved);
  return solved;
}

// Too many triples for the cache are screened in batches, each by its last columns.
[[gnu::noinline]] inline bool solve_many_triples(Workspace& w, Node& node) {
  if (w.is_estimating) {
    w.work += std::int64_t(std::min(work_of_triples(node), 1e17));
    return w.cutoff(node.forced + 3) < node.add.rss;
  }
  const Arena::Mark mark = w.arena.mark();
  double* chosen = w.arena.take(node.width);
  std::copy_n(node.add.c, node.width, chosen);
  bool solved = true;
  for (int m; solved && (m = list_present(chosen, node.width, w.rows)) > 2;) {
    const double reading = work_of_reading(node, 0.5 * m * m);
    const double wanted = tuning::scanning_per_reading * reading / (work_of_triples(m) * 3 / m);
    const int batch = w.is_testing ? std::min(m, 3)
                                   : int(std::clamp(std::min(wanted, w.memory / 32 / m),
                                                    std::min<double>(m, panel_width), 1.0 * m));
    const int first = w.rows[m - batch];
    solved = follow_triples(w, node, [&]<class Number>(Number) {
      return screen_last_triples<Number>(w, node, chosen, batch);
    });
    if (solved) finish_with_columns(w, node, chosen, first);
  }
  w.arena.release(mark);
  return solved;
}

// Returns whether the size was solved. Only the columns that are not NaN in `chosen` need take
// part.
inline bool solve_triples(Workspace& w, Node& node, const double* chosen) {
  if (!(w.cutoff(node.forced + 3) < node.add.rss) || !w.triples.is_due()) return false;
  const LazyMatrix& S = node.add.S;
  if (!S.base)
    consider_all_products(w, node, 0.5 * node.m * node.m);
  else if (S.count > most_pending_in_triples && !w.is_estimating)
    apply_pending(w, node, node.add.S);
  const auto screen = [&]<class Number>(Number) {
    return screen_all_triples<Number>(w, node, chosen);
  };
  const bool is_cached = S.base && node.m <= tuning::widest_cached_triples;
  const bool solved = solve_by_strong_pairs(w, node, chosen) ||
                      (is_cached ? follow_triples(w, node, screen) : solve_many_triples(w, node));
  w.triples.record(solved);
  return solved;
}

LEAPWISE_END_SIMD
