// Including and excluding terms. Including a column is a pivot on S and a deletion from H, and
// excluding it is the reverse. Where a pivot has lost its digits, the node is rebuilt instead.
#pragma once

#include <span>
#include <vector>

#include "exact/tree/dependencies.hpp"
#include "exact/tree/known_spans.hpp"
#include "exact/tree/rebuild.hpp"
#include "exact/tree/storage.hpp"

LEAPWISE_BEGIN_SIMD

// False if H has lost its digits there, and the node must be rebuilt.
[[gnu::flatten]] inline bool exclude_column(Workspace& w, Node& node, int j) {
  if (!node.drop.has_inverse) return remove_candidate(node, j), true;
  if (double* null = null_holding(w, node, j)) return drop_dependent(w, node, j, null), true;
  if (!(node.drop.h_diag[j] > node.drop.h_floor[j])) return false;
  if (node.drop.H.count == node.drop.H.capacity) apply_pending(w, node, node.drop.H);
  const int width = node.width;
  double *row = node.drop.H.next_slot(width), *beta = node.drop.beta, *h_diag = node.drop.h_diag;
  const double scale = 1 / h_diag[j], t = beta[j] * scale;
  node.drop.rss += t * beta[j];
  node.drop.H.row(j, width, [=](int q, Vec x) {
    store(row + q, x);
    store(beta + q, load(beta + q) - t * x);
    store(h_diag + q, load(h_diag + q) - scale * x * x);
  });
  node.drop.H.push(scale);
  remove_from_dependencies(node, j, row, scale);
  remove_candidate(node, j);
  return true;
}

// Returns the least entry left on the diagonal of S.
[[gnu::flatten]] inline double include_column(Workspace& w, Node& node, int j) {
  if (node.add.S.count == node.add.S.capacity) apply_pending(w, node, node.add.S);
  const int width = node.width;
  double *row = node.add.S.next_slot(width), *c = node.add.c, *s_diag = node.add.s_diag;
  const double scale = 1 / s_diag[j], t = c[j] * scale;
  node.add.rss -= t * c[j];
  Vec least = splat(-1.0);
  node.add.S.row(j, width, [=, &least](int q, Vec x) {
    const Vec covariance = load(c + q) - t * x, diagonal = load(s_diag + q) - scale * x * x;
    store(row + q, x);
    store(c + q, covariance);
    store(s_diag + q, diagonal);
    least = larger(0 * covariance - diagonal, least);
  });
  node.add.S.push(scale);
  remove_candidate(node, j);
  ++node.forced;
  for (int i = 0; i < node.nulls.count; ++i) node.null(i)[j] = 0;
  return -largest(least);
}

// Asks R about the candidates that S cannot tell from the span of F, and drops those that lie in
// it. False if one does not: then the node must be rebuilt.
[[gnu::noinline]] inline bool drop_spanned(Workspace& w, Node& node) {
  std::vector<int> positions, columns;
  for (int j = 0; j < node.width; ++j)
    if (node.present(j) && !(node.add.s_diag[j] > w.small_pivot))
      positions.push_back(j), columns.push_back(node.column[j]);
  const auto is_in_basis = [&](int column) {
    return w.decisions.state(w.terms.of_column(column)) == Decisions::in &&
           std::ranges::find(columns, column) == columns.end();
  };
  if (w.counts_terms &&
      std::ranges::all_of(columns, [&](int j) { return is_known_to_span(w, j, is_in_basis); }))
    return std::ranges::all_of(positions, [&](int j) { return exclude_column(w, node, j); });
  const int first = eliminate_forced(w, columns, w.triangle);
  if (w.factor.rank() != node.forced) return false;
  for (int i = 0; i < std::ssize(positions); ++i)
    if (!w.factor.depends(first + i) || !exclude_column(w, node, positions[i])) return false;
  return true;
}

inline constexpr int unknown_position = -1;

// Brings the node in line with the decisions from `first` on, of which the first may have a known
// position. False if it must be rebuilt.
inline bool follow_decisions(Workspace& w, Node& node, int first, int position) {
  bool doubtful = false;  // whether some candidate may now lie in the span of F
  if (position != unknown_position && w.decisions.length() == first + 1 && !w.terms.has_groups()) {
    if (w.decisions.state(w.decisions.trail()[first]) == Decisions::out)
      return exclude_column(w, node, position);
    if (node.add.s_diag[position] < node.add.least_pivot) return false;
    doubtful = !(include_column(w, node, position) > w.small_pivot);
  } else {
    const int count = list_present(node.add.c, node.width, w.rows);
    int* decided = w.arena.take<int>(count);
    int decided_count = 0;
    for (int i = 0; i < count; ++i) {
      decided[decided_count] = w.rows[i];
      decided_count += w.decisions.state(w.term_at(node, w.rows[i])) != Decisions::open;
    }
    const std::span<const int> positions(decided, decided_count);
    const auto enters = [&](int j) {
      return w.decisions.state(w.term_at(node, j)) == Decisions::in;
    };
    for (int j : positions)
      if (!enters(j) && !exclude_column(w, node, j)) return false;
    for (int j : positions) {
      if (!enters(j) || node.forced > node.hi) continue;
      if (node.add.s_diag[j] > w.small_pivot && node.add.s_diag[j] < node.add.least_pivot)
        return false;
      doubtful |=
          !(node.add.s_diag[j] > w.small_pivot) || !(include_column(w, node, j) > w.small_pivot);
    }
    w.work += count + decided_count * node.width;
  }
  if (node.forced > node.hi) return true;
  return node.add.rss > node.add.rss_floor && (!doubtful || drop_spanned(w, node));
}

// Whether the candidate may still have a part in a blurred dependency among F and C.
inline bool is_blurred(const Workspace& w, const Node& node, int j) {
  const std::vector<bool>& blurred = w.blur.columns;
  return !blurred.empty() && node.drop.has_inverse && blurred[node.column[j]] &&
         node.drop.h_diag[j] * clear_squares > 1;
}

// For a node that will be finished by closed forms, which read only S.
inline void discard_inverse(Node& node) {
  node.drop.has_inverse = node.dual.exists = false;
  node.nulls.count = 0;
}

// False if the rules allow no model with the term at this position.
inline bool include_term(Workspace& w, Node& node, int position) {
  const int first = w.decisions.length();
  if (!w.decisions.include(w.term_at(node, position))) return false;
  if (w.counts_terms && w.blur.columns.empty() && w.decisions.terms_left() <= 2)
    discard_inverse(node);
  if (is_blurred(w, node, position) || !follow_decisions(w, node, first, position))
    rebuild(w, node);
  return true;
}

inline void exclude_term(Workspace& w, Node& node, int position) {
  const int first = w.decisions.length();
  w.decisions.exclude(w.term_at(node, position));
  if (is_blurred(w, node, position) || !follow_decisions(w, node, first, position))
    rebuild(w, node);
}

// For a node without H: excludes the term of each candidate in the bits of unwanted(0),
// unwanted(lanes), ...
template <class Unwanted>
inline void exclude_candidates(Workspace& w, Node& node, Unwanted unwanted) {
  const int before = w.decisions.length();
  for (int q = 0; q < node.width; q += lanes) {
    const Vec c = load(node.add.c + q);
    for (unsigned bits = unwanted(q) & at_most(c, c); bits; bits &= bits - 1) {
      const int j = q + __builtin_ctz(bits), term = w.term_at(node, j);
      if (w.is_open(term)) w.decisions.exclude(term);
      node.add.c[j] = absent;
      --node.m;
    }
  }
  w.work += node.width / 8 + 8 * (w.decisions.length() - before);
  if (w.decisions.plain || w.decisions.length() == before) return;
  for (int j = 0; j < node.width; ++j)
    if (node.present(j) && !w.is_open(w.term_at(node, j))) remove_candidate(node, j);
}

// A long scan has seen every set that holds a position from `first` on, and leaves them out of
// `chosen`. If the node has no other size they are excluded, so that a pause loses nothing.
inline void finish_with_columns(Workspace& w, Node& node, double* chosen, int first) {
  std::fill(chosen + first, chosen + node.width, absent);
  if (node.lo < node.hi || node.drop.has_inverse) return;
  exclude_candidates(w, node, [=](int q) { return ~0u << std::clamp(first - q, 0, lanes); });
  std::copy_n(node.add.c, node.width, chosen);
  w.pause_if_due();
}

// After exclusions: packs vectors that have grown sparse.
inline void refresh(Workspace& w, Node& node) {
  const LazyMatrix& S = node.add.S;
  if (node.m == 0) return;
  const bool is_sparse = node.m + tuning::packing_lanes < tuning::packing_share * node.width;
  if (!node.gains || (S.base && node.width <= tuning::widest_built && !node.gains->is_near)) {
    if (is_sparse && S.base) pack(w, node);
    return;
  }
  // Bounds may soon close a wide node, so it is packed once it has cost about as much as that does.
  const double entries = double(node.m) * node.m;
  const double price =
      entries * (1 + S.count / 8.0) +
      (S.is_stored() ? node.m * (node.width / 8.0) : double(S.products->work_of(entries / 2)));
  const double spent = double(w.work - node.gains->began_at) + tuning::packing_advance * node.width;
  const bool is_shared = !S.base && w.root_products && S.products == &*w.root_products;
  const bool helps =
      is_shared ? node.m < tuning::unsharing_share * node.width : is_sparse || !S.base;
  if (helps && price <= spent && tuning::bytes_per_stored_entry * entries <= w.memory)
    pack(w, node);
}

// Takes out the terms that have been excluded since there were `first` decisions.
inline void follow_exclusions(Workspace& w, Node& node, int first, bool may_pack) {
  if (!follow_decisions(w, node, first, unknown_position)) rebuild(w, node);
  if (may_pack) refresh(w, node);
}

LEAPWISE_END_SIMD
