// Which term to decide next.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "exact/tree/steps.hpp"
#include "simd/floats.hpp"

LEAPWISE_BEGIN_SIMD

// The position with the best score, where the columns of a wide term pool theirs.
template <class ScoreAt>
inline int best_position(Workspace& w, const Node& node, ScoreAt score) {
  if (!w.terms.has_groups()) return position_of_largest(node.width, score);
  double* scores = w.scratch;
  for (int q = 0; q < node.width; q += lanes) store(scores + q, score(q));
  for_each_term(w, node, [&](int, std::span<const int> positions) {
    double total = 0;
    for (int j : positions) total += scores[j];
    for (int i = 0; i < tuning::width_power; ++i) total *= double(positions.size());
    for (int j : positions) scores[j] = total;
  });
  return position_of_largest(node.width, [=](int q) { return load(scores + q); });
}

// Scores each candidate by its drop cost, and by those that the others would have once it is gone.
// Of two near twins, either is cheap to drop, but leaves the other dear.
[[gnu::noinline]] inline const double* look_ahead(Workspace& w, const Node& node) {
  const double* h = node.drop.h_diag;
  double *scores = w.scratch + node.width, *beta = scores + node.width;
  std::copy_n(node.drop.beta, node.width, beta);
  for (int j = 0; j < node.width; ++j) {
    if (scores[j] = absent; !node.present(j)) continue;
    const double own = std::exchange(beta[j], absent), per_h = 1 / (h[j] + 1e-300);
    Vec total{}, most{};
    node.drop.H.row(j, node.width, [&](int q, Vec entries) {
      const Vec after = load(beta + q) - own * per_h * entries;
      const Vec cost =
          larger(after * after * rough_inverse(load(h + q) - per_h * entries * entries), Vec{});
      total += cost;
      most = larger(cost, most);
    });
    beta[j] = own;
    scores[j] = own * own * per_h + tuning::weight_of_later_costs * sum(total) +
                tuning::weight_of_largest_later_cost * largest(most);
  }
  w.work += node.m * (12 + node.width * (2 + node.drop.H.count) / 12);
  return scores;
}

// The column whose exclusion raises the bound in use the most, as far as one can tell cheaply.
inline int most_telling(Workspace& w, const Node& node) {
  if (node.all_tie) {  // the tie rule prefers the first columns
    int j = 0;
    while (!node.present(j)) ++j;
    return j;
  }
  const double *c = node.add.c, *s = node.add.s_diag, *beta = node.drop.beta, *h = node.drop.h_diag;
  // A blurred dependency lends every model below it a column of noise, which weakens the bounds.
  for (int j = 0; !w.blur.columns.empty() && j < node.width; ++j)
    if (node.present(j) && is_blurred(w, node, j)) return j;
  if (w.preferred >= 0 && (!w.terms.has_groups() || w.prefers_term) && node.present(w.preferred))
    return w.preferred;
  if (!node.drop.has_inverse)
    return best_position(w, node, [=](int q) { return load(c + q) * load(c + q) / load(s + q); });
  const auto per_h = [=](Vec x, int q) { return x / (load(h + q) + 1e-300); };
  if (!w.has_relaxed && node.room() >= tuning::least_room_to_look_ahead &&
      w.work > tuning::work_before_looking_ahead) {
    const double* scores = look_ahead(w, node);
    return best_position(w, node, [=](int q) { return load(scores + q); });
  }
  if (!w.has_relaxed)
    return best_position(w, node, [=](int q) { return per_h(load(beta + q) * load(beta + q), q); });
  // This mixes what the column is worth in the relaxed solution to F and to the full model.
  return best_position(w, node, [=, coefficients = w.relaxed](int q) {
    const Vec b = load(coefficients + q);
    return b * (per_h(load(beta + q), q) + load(c + q) + 0.5 * b * load(s + q));
  });
}

// Returns the position to branch on. A term that another needs is decided first, since excluding
// it excludes much else.
inline int choose_branch(Workspace& w, const Node& node) {
  const int best = most_telling(w, node);
  const std::span<const int> needs = w.terms.needs(w.term_at(node, best));
  int chosen = best;
  for (int j = 0; !needs.empty() && j < node.width; ++j)
    if (node.present(j) && std::ranges::binary_search(needs, w.term_at(node, j)) &&
        w.terms.needs(w.term_at(node, j)).size() < w.terms.needs(w.term_at(node, chosen)).size())
      chosen = j;
  return chosen;
}

LEAPWISE_END_SIMD
