// What the nodes on one thread's path share: the problem, the cutoffs, and scratch memory.
#pragma once

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "exact/judge.hpp"
#include "exact/tree.hpp"
#include "exact/tree/backoff.hpp"
#include "exact/tree/node.hpp"
#include "exact/tree/tuning.hpp"
#include "search/decisions.hpp"
#include "search/meter.hpp"

LEAPWISE_BEGIN_SIMD

struct Workspace : Meter {
  explicit Workspace(const SharedState& given) : Meter(given.runtime), shared(given) {}

  const SharedState shared;
  const Terms& terms = shared.problem.terms;
  const Dependence& dependence = shared.dependence;
  const Blur& blur = dependence.blur;
  Leaderboard& board = shared.board;
  Commons& commons = shared.commons;
  const Triangle triangle = dependence.triangle();  // on which only exact dependencies count

  // How far the diagonals of S and H are moved, to cover their rounding: see node.hpp.
  const double shift =
      (tuning::shift_units + std::min(triangle.p, std::max(triangle.rows, board.max_size))) *
      std::numeric_limits<double>::epsilon();
  // A pivot this small, in a column of length 1, cannot be told from zero on S or H.
  const double small_pivot = tuning::shifts_in_pivot * shift;
  // A dependency can do without column j where null[j]² is at most this times h_diag[j]: the other
  // columns then make up for it exactly.
  const double dispensable = blur.least_tolerance * blur.least_tolerance;
  const int overcount = blur.overcount;

  // Tests that force a bound of wide nodes get such nodes at any width, and rare paths in turn.
  const bool is_testing =
      shared.bounds == Bounds::perspective || shared.bounds == Bounds::dominance;
  // The number of terms is limited, and that says more than the largest size does.
  const bool counts_terms =
      terms.limits_count() && terms.has_groups() && terms.max_terms() < board.max_size;
  const int widest_built =
      is_testing && triangle.p % 3 ? 0
      : counts_terms ? int(std::min(tuning::widest_built_by_terms,
                                    1.0 * tuning::widest_built * triangle.p / terms.count()))
                     : tuning::widest_built;
  // The bytes that this thread's nodes may take for their matrices.
  const double memory =
      std::max(tuning::own_bytes / runtime.threads,
               triangle.upper ? tuning::least_tall_bytes : tuning::least_wide_bytes);
  const int least_forced =
      std::transform_reduce(terms.forced().begin(), terms.forced().end(), 0, std::plus(),
                            [&](int t) { return terms.width(t); });

  int least_size = 0, most_size = 0;        // of the piece
  bool walks_alone = runtime.threads == 1;  // no other thread has a piece
  bool use_dual = shared.bounds != Bounds::simple;
  bool has_relaxed = false;   // the node just examined left its coefficients in `relaxed`
  int hopeless = 0;           // or how many candidates it left out of `worth_keeping`
  int preferred = -1;         // or else the position that its bounds would branch on, if any
  bool prefers_term = false;  // that position stands for its whole term
  int widest_inverted = 0;    // the most candidates for which a node has found H worth its price
  // Whether to scan triples, whether in single precision, and whether by their strong pairs.
  Backoff triples, single_triples, strong_pairs;
  Backoff perspective;     // whether to try that bound
  Backoff gain_bounds[2];  // whether to bound wide nodes with two and with three columns to add

  Arena arena, root_memory;
  std::optional<ColumnProducts> root_products;
  Decisions decisions{terms, dependence.redundancy};
  Judge judge{shared.problem, board, runtime.target};
  Factor factor{runtime.target};
  const int widest = padded(triangle.p);
  Packer packer{widest};
  std::vector<int> widths = std::vector<int>(terms.count());  // by term
  int* const rows = arena.take<int>(widest + 16);
  double* const drop_cost = arena.take(widest + 8);
  double* const scratch = arena.take(4 * widest + 32);
  double* const relaxed = arena.take(widest);  // the coefficients of the dual's relaxed problem
  double* const worth_keeping = arena.take(widest);
  int* const dual_rows = arena.take<int>(widest + 16);
  int* const dependency_lists = arena.take<int>(4 * widest);
  float* const dual_scratch = arena.take<float>(9 * (widest + 8));

  // By column: see known_spans.hpp. It is empty where it would not serve, or could not be trusted.
  std::vector<std::vector<std::vector<int>>> spanning_sets{
      counts_terms && blur.in_doubt.empty() && blur.columns.empty() && !overcount
          ? std::size_t(triangle.p)
          : 0};

  int term_at(const Node& node, int j) const { return terms.of_column(node.column[j]); }
  bool is_open(int term) const { return decisions.state(term) == Decisions::open; }

  // Whether it is the number of terms, and not the size, that limits what the node can add.
  bool is_short_of_terms(const Node& node) const {
    return counts_terms && node.room() > decisions.terms_left();
  }

  void count_pruned(int count) {
    if (shared.bounds != Bounds::automatic) commons.pruned += count;
  }

  // A node's sizes count columns, which is the size of a model unless there is a blur: see
  // blur.hpp. Returns whether holds(size) for every size that a model of this count could have.
  template <class Test>
  bool for_all_sizes(int count, Test holds) const {
    for (int size = std::max(count - overcount, least_size); size <= std::min(count, most_size);
         ++size)
      if (!holds(size)) return false;
    return true;
  }

  // The RSS to beat for a model of so many columns.
  double cutoff(int count) const {
    if (overcount == 0) [[likely]]
      return board.cutoff(count);
    double most = -infinity;
    for_all_sizes(count, [&](int size) { return most = std::max(most, board.cutoff(size)), true; });
    return most;
  }

  // What the candidates that a model of this size lacks may cost at most.
  double allowance(const Node& node, int size) const {
    return cutoff(size) * node.drop.slack - node.drop.rss;
  }
};

// The lanes, from position q on, of the candidates that have a part in this dependency.
inline auto has_part(const Workspace& w, const Node& node, const double* null, int q) {
  const Vec part = load(null + q);
  return part * part > w.dispensable * larger(load(node.drop.h_diag + q), splat(1.0));
}

// Calls visit(term, positions) for each term among the candidates.
template <class Visit>
inline void for_each_term(Workspace& w, const Node& node, Visit visit) {
  const int count = list_present(node.add.c, node.width, w.rows);
  for (int i = 0, end; i < count; i = end) {
    const int term = w.term_at(node, w.rows[i]);
    for (end = i + 1; end < count && w.term_at(node, w.rows[end]) == term;) ++end;
    visit(term, std::span<const int>(w.rows + i, w.rows + end));
  }
}

inline std::int64_t work_of_fit(const Workspace& w, int size) {
  return 200 + std::int64_t(size) * size * w.triangle.rows / 16;
}

// Whether a model that lacks one of the term's columns must lack them all.
inline bool is_whole(const Workspace& w, int term) {
  return w.dependence.redundancy.least_width[term] == w.terms.width(term);
}

LEAPWISE_END_SIMD
