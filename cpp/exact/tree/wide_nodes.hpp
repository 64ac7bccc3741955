// What a node without H does: it bounds what adding columns can gain, and decides when the dearer
// means are worth their price.
//
// Each price is paid once the node's subtree has cost that much without it. So no search takes more
// than a few times what the best choice would have, and none changes speed abruptly with its size.
#pragma once

#include <algorithm>

#include "exact/tree/dominance.hpp"
#include "exact/tree/pairs.hpp"
#include "exact/tree/perspective.hpp"
#include "exact/tree/triples.hpp"

LEAPWISE_BEGIN_SIMD

inline double work_below(const Workspace& w, const Node& node) {
  return double(w.work - node.gains->began_at);
}

// These bounds are far stronger for one size than for several, so the sizes are searched in turn.
// That does not hold where it is the number of terms that limits a model.
inline bool branches_on_size(const Workspace& w, const Node& node) {
  return node.gains && node.lo < node.hi && node.m > w.widest_built && !node.all_tie &&
         !w.overcount && !w.is_short_of_terms(node);
}

inline double work_of_inverse(const Workspace& w, const Node& node) {
  return double(node.m) * node.m * (node.m + w.triangle.rows) / tuning::products_per_inverse_work;
}

inline bool could_use_inverse(const Workspace& w, const Node& node) {
  return node.room() > tuning::least_room_for_late_inverse && !w.is_testing &&
         inverse_can_bound(w, node) &&
         tuning::bytes_per_inverse_entry * node.m * node.m <= w.memory;
}

inline bool inverse_is_due(const Workspace& w, const Node& node) {
  // An estimate follows single paths, and so must go by the work of the whole search.
  const double spent =
      w.is_estimating ? std::max(double(w.work), work_per_second) : work_below(w, node);
  return could_use_inverse(w, node) &&
         (node.gains->is_near ? tuning::near_inverse_patience : 1) * work_of_inverse(w, node) <=
             spent &&
         (!w.is_estimating || !node.gains->is_near || node.m <= w.widest_inverted);
}

inline void add_inverse(Workspace& w, Node& node) {
  if (!w.is_estimating) w.widest_inverted = std::max(w.widest_inverted, node.m);
  node.drop.has_inverse = true;
  rebuild(w, node);
}

// The work of solving the smallest open size by a scan, which is infinite if there is none for it.
inline double work_of_scan(const Node& node) {
  const int added = node.lo - node.forced;
  return added == 2 ? work_of_pairs(node) : added == 3 ? work_of_triples(node) : infinity;
}

inline bool close_by_dominance_in_time(Workspace& w, Node& node, bool has_other_bound) {
  GainState& gains = *node.gains;
  if (node.room() > gains.neighbours.depth + 1 && reads_root_products(w, node)) {
    const double price = double(w.root_products->work_of(double(w.widest) * w.widest));
    const bool is_last = w.board.max_size <= node.forced + 2 && node.forced == w.least_forced;
    if (w.commons.neighbours.ready() || w.is_testing ||
        (has_other_bound ? double(w.work) > price : !is_last))
      take_root_neighbours(w, node);
  }
  const bool is_near = close_by_dominance(w, node);
  if (!node.is_open() || !(gain_needed(w, node, node.hi) > 0)) return false;
  // Listing the neighbours afresh costs little beside a scan of triples.
  const bool will_scan = node.room() == 3 && !is_near && !has_other_bound;
  const double at_stake = will_scan ? work_of_triples(node) : double(w.work - gains.listed_at);
  const bool is_due = w.is_testing ? !node.add.S.products || w.nodes % 2 == 0
                                   : at_stake > tuning::listing_patience * work_of_neighbours(node);
  return is_due && renew_neighbours(w, node) ? close_by_dominance(w, node) : is_near;
}

// Narrows the sizes and the candidates. Returns whether branching is likely to close the node
// sooner than a scan would.
[[gnu::noinline]] inline bool bound_by_gains(Workspace& w, Node& node) {
  GainState& gains = *node.gains;
  gains.is_near = false;
  const bool has_scan = node.room() <= 3;
  Backoff& backoff = w.gain_bounds[node.room() == 3];
  if (has_scan && !w.is_testing &&
      (work_of_scan(node) < tuning::least_scan_bounded ||
       (work_of_scan(node) < tuning::most_scan_unbounded && !backoff.is_due())))
    return false;
  consider_all_products(w, node);
  const int before = node.m;
  if (w.is_testing ? w.shared.bounds == Bounds::perspective : w.perspective.is_due()) {
    gains.is_near = close_by_perspective(w, node);
    w.perspective.record(gains.is_near || !node.is_open() || node.m < before);
  }
  if (w.shared.bounds != Bounds::perspective && node.is_open() && node.room() > 1)
    gains.is_near |= close_by_dominance_in_time(w, node, gains.is_near);
  if (has_scan && (!node.is_open() || node.m < before / 2)) backoff.record(true);
  if (!node.is_open()) return false;
  if (node.m < before && !w.is_estimating) {
    const int preferred = w.preferred < 0 ? -1 : node.column[w.preferred], width = node.width;
    const int* columns = node.column;
    refresh(w, node);
    if (columns != node.column || width != node.width) {
      const int* place = std::find(node.column, node.column + node.m, preferred);
      w.preferred = place == node.column + node.m ? -1 : int(place - node.column);
    }
  }
  const bool branches = gains.is_near && work_below(w, node) + tuning::least_scan_bounded <
                                             tuning::scan_patience * work_of_scan(node);
  if (has_scan && !branches && node.m >= before / 2) backoff.record(false);
  return branches;
}

LEAPWISE_END_SIMD
