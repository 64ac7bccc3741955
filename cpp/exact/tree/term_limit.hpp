// What a node does where the number of terms is limited and some candidates are wide. Bounds that
// count columns are then weak, so it bounds each size by the best whole terms that are left to add.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "exact/tree/easy_sizes.hpp"
#include "exact/tree/heaviest_terms.hpp"
#include "exact/tree/last_terms.hpp"
#include "exact/tree/steps.hpp"
#include "exact/tree/term_dual.hpp"

LEAPWISE_BEGIN_SIMD

class TermLimit {
 public:
  enum Outcome {
    passed,   // the node is better examined by its columns
    changed,  // it has lost candidates, and should be examined again
    examined
  };

  TermLimit(Workspace& workspace, Node& examined_node) : w(workspace), node(examined_node) {}

  // A node that is passed keeps none of the memory that this takes.
  Outcome examine() {
    if (count == node.m) {
      node.hi = std::min(node.hi, node.forced + left);
      return node.is_open() ? passed : examined;
    }
    if (left <= 1 || (left == 2 && node.add.S.is_stored())) return solve_last_terms(), examined;
    if (!node.drop.has_inverse || (node.room() <= 3 && left >= node.room())) return passed;

    if (node.lo == node.forced + 1) solve_singles(w, node), ++node.lo;
    if (!node.is_open()) return examined;
    take_state();
    find_drop_costs();
    if (w.shared.bounds != Bounds::dual) close_by_drop_costs();
    if (w.shared.bounds != Bounds::simple && node.is_open()) close_by_dual();
    if (!node.is_open()) return examined;
    if (exclude_hopeless()) return changed;
    choose_term();
    return examined;
  }

 private:
  // The node gets a state of its own, which starts as the last one on its path.
  void take_state() {
    const TermState* last = node.by_terms;
    state = new (w.arena.take<TermState>(1)) TermState(last ? *last : TermState{});
    const auto own = [&](double*& values, int length) {
      double* copy = w.arena.take(length);
      last ? std::copy_n(values, length, copy) : std::fill_n(copy, length, 0.0);
      values = copy;
    };
    own(state->least_rss, last ? node.hi + 1 : w.triangle.p + 1);
    own(state->weights, w.terms.count());
    own(state->v, w.triangle.p);
    node.by_terms = state;
    w.work += 500 + 60 * count + w.triangle.p;
  }

  bool is_closed(int size) const {
    return state->least_rss[size] > w.cutoff(size) || state->least_rss[size] == infinity;
  }

  // least_rss(added) is asked for each open size, in ascending order.
  template <class Bound>
  void raise_bounds(Bound least_rss) {
    int closed = 0;
    for (int size = node.lo; size <= node.hi; ++size) {
      if (is_closed(size)) continue;
      state->least_rss[size] = std::max(state->least_rss[size], least_rss(size - node.forced));
      closed += is_closed(size) && state->least_rss[size] < infinity;
    }
    close_sizes(node, [&](int size) { return is_closed(size); });
    w.count_pruned(closed);
  }

  // A term costs at least what those of its columns do that no dependency holds.
  void find_drop_costs() {
    takers = {w.arena.take<CandidateTerm>(count), terms.size()};
    costs = w.arena.take(count);
    int* next = w.arena.take<int>(node.m);
    double* const takes_part = w.scratch;
    for (int q = 0; q < node.width; q += lanes) {
      Vec flags = load(node.drop.h_diag + q) > load(node.drop.h_floor + q) ? splat(1.0) : Vec{};
      for (int i = 0; i < node.nulls.count; ++i)
        flags = has_part(w, node, node.null(i), q) ? Vec{} : flags;
      store(takes_part + q, flags);
    }
    std::fill_n(w.drop_cost, node.width, absent);
    for (int t = 0; t < count; ++t) {
      int* const first = next;
      for (int j : terms[t].positions)
        if (takes_part[j] != 0) *next++ = j;
      takers[t] = {terms[t].term, {first, next}, 0};
      if (next - first == 1) {
        costs[t] = node.drop.beta[*first] * node.drop.beta[*first] / node.drop.h_diag[*first];
      } else {
        const Arena::Mark mark = w.arena.mark();
        costs[t] = Block(w, Side::of_deletions(node), takers[t].positions)
                       .eliminate([&](int i, double pivot) {
                         return pivot > node.drop.h_floor[first[i]];
                       });
        w.arena.release(mark);
      }
      for (int j : terms[t].positions) w.drop_cost[j] = costs[t];
    }
  }

  // A model lacks one of the dearest terms as soon as they are too many or too wide for it.
  void close_by_drop_costs() {
    const Arena::Mark mark = w.arena.mark();
    int* order = w.arena.take<int>(count);
    std::iota(order, order + count, 0);
    const int sorted = std::min(left + 1, count);
    std::partial_sort(order, order + sorted, order + count,
                      [&](int a, int b) { return costs[a] > costs[b]; });
    int held = 0, width = 0;
    raise_bounds([&](int added) {
      while (held < std::min(left, count) && width + terms[order[held]].least <= added)
        width += terms[order[held++]].least;
      return (node.drop.rss + (held < count ? costs[order[held]] : 0)) / node.drop.slack;
    });
    w.arena.release(mark);
  }

  // D is tightened as in the bound by column, and made afresh once a dependency has freed a term.
  void close_by_dual() {
    TermDual dual(w, node, *state, takers, costs);
    const std::int64_t age = state->diagonal ? w.nodes - state->diagonal->tightened_at : 0;
    bool is_due = age > tuning::stale_term_age * node.m;
    const bool is_cold = !state->diagonal || (is_due && dual.lacks_columns());
    if (is_cold) dual.start(), is_due = true;
    if (state->level == 0) {
      state->level =
          std::sqrt(std::max(std::ranges::max(std::span(costs, count)) / (4 * left), 1e-28));
      state->aim = node.hi;
    }
    for (;;) {
      dual.begin();
      for (int steps = is_cold ? tuning::cold_term_steps : tuning::usual_steps; steps > 0; --steps)
        dual.improve(left, std::clamp(state->aim, node.lo, node.hi) - node.forced);
      dual.keep();
      close_by_weights();
      if (!std::exchange(is_due, false) || !node.is_open()) return;
      const bool is_thorough = is_cold || age > tuning::very_stale_age * node.m;
      dual.tighten(is_thorough ? tuning::thorough_sweeps : tuning::light_sweeps);
    }
  }

  // The RSS that the weights leave to F, which holds some terms that were weighed as candidates.
  double ceiling_of_forced() const {
    double ceiling = state->ceiling;
    for (int t : w.decisions.trail())
      if (w.decisions.state(t) == Decisions::in) ceiling -= state->weights[t];
    return ceiling;
  }

  // Also finds the weight that a term of each width needs to be in a model worth keeping.
  void close_by_weights() {
    const int room = node.room(), most = std::min({left, room, count});
    least_weights = w.arena.take(room + 1);
    const Arena::Mark mark = w.arena.mark();
    const HeaviestTerms heaviest(w, terms, state->weights, most, room);
    const double ceiling = ceiling_of_forced();
    raise_bounds([&](int added) { return ceiling - heaviest.weight(most, added); });
    std::fill_n(least_weights, room + 1, infinity);
    int widest = 0;
    for (const CandidateTerm& each : terms) widest = std::max(widest, each.most());
    double worst = -infinity;
    for (int size = node.lo; size <= node.hi; ++size) {
      if (is_closed(size)) continue;
      const int added = size - node.forced;
      const double cutoff = w.cutoff(size), needed = ceiling - cutoff;
      for (int own = 1; own <= std::min(added, widest); ++own)
        if (const double others = heaviest.weight(most - 1, added - own); others > -infinity)
          least_weights[own] = std::min(least_weights[own], needed - others);
      if (const double gap = cutoff - (ceiling - heaviest.weight(most, added)); gap > worst)
        worst = gap, state->aim = size;
    }
    weighed_room = room;
    w.arena.release(mark);
  }

  bool is_hopeless(const CandidateTerm& each) const {
    if (!least_weights) return w.dependence.redundancy.least_width[each.term] > node.room();
    const double weight = state->weights[each.term];
    for (int own = each.least; own <= std::min(each.most(), weighed_room); ++own)
      if (weight >= least_weights[own]) return false;
    return true;
  }

  // Each exclusion costs rows of H, so they wait until they are many.
  bool exclude_hopeless() {
    int columns = 0;
    for (const CandidateTerm& each : terms) columns += is_hopeless(each) ? each.most() : 0;
    const double share = w.shared.bounds == Bounds::dual ? 0 : tuning::least_hopeless_term_share;
    if (columns <= share * node.m || !w.blur.columns.empty()) return false;
    const int first = w.decisions.length();
    for (const CandidateTerm& each : terms)
      if (is_hopeless(each) && w.is_open(each.term)) w.decisions.exclude(each.term);
    w.count_pruned(columns);
    node.drop.H.reserve(w.arena, node.width, columns);
    follow_exclusions(w, node, first, !w.is_estimating);
    return true;
  }

  // The term that is dearest to drop, with some regard to what it would gain. Those of a dependency
  // are free to drop, but deciding them lets the bounds charge for the rest of it.
  void choose_term() {
    const double power = tuning::term_width_power * left / count;
    double best = -1;
    for (int t = 0; t < count; ++t) {
      double gain = 0;
      for (int j : terms[t].positions) gain += node.add.c[j] * node.add.c[j] / node.add.s_diag[j];
      const bool is_dependent = takers[t].most() < terms[t].most();
      double score = costs[t] + gain * (is_dependent ? tuning::weight_of_dependent_gain
                                                     : tuning::weight_of_term_gain);
      if (terms[t].most() > 1) score *= std::pow(terms[t].most(), power);
      if (score > best) best = score, w.preferred = terms[t].positions[0];
    }
    w.prefers_term = true;
  }

  // The weights of an ancestor still hold, and leave fewer terms to scan.
  void solve_last_terms() {
    const bool has_weights = node.by_terms && node.by_terms->diagonal;
    take_state();
    if (has_weights) close_by_weights();
    if (!node.is_open()) return;
    double* cutoffs = w.arena.take(node.room() + 1);
    for (int size = node.forced; size <= node.hi; ++size)
      cutoffs[size - node.forced] = size < node.lo || is_closed(size) ? -infinity : w.cutoff(size);
    const auto hopeless =
        std::ranges::remove_if(terms, [&](const auto& each) { return is_hopeless(each); });
    LastTerms(w, node, cutoffs).solve({terms.begin(), hopeless.begin()}, left);
    node.lo = node.hi + 1;
  }

  Workspace& w;
  Node& node;
  const int left = w.decisions.terms_left();
  const CandidateTerms terms = list_terms(w, node);
  const int count = static_cast<int>(terms.size());
  TermState* state = nullptr;
  CandidateTerms takers;    // the same terms, each with only the positions that no dependency holds
  double* costs = nullptr;  // of dropping each
  // By the columns that a term adds, up to `weighed_room`. Null until the terms have been weighed.
  double* least_weights = nullptr;
  int weighed_room = 0;
};

[[gnu::noinline]] inline TermLimit::Outcome examine_by_terms(Workspace& w, Node& node) {
  w.prefers_term = false;
  const Arena::Mark mark = w.arena.mark();
  const TermLimit::Outcome outcome = TermLimit(w, node).examine();
  if (outcome == TermLimit::passed) w.arena.release(mark);
  return outcome;
}

LEAPWISE_END_SIMD
