// Which term to decide next.
#pragma once

#include "exact/tree/simple_bound.hpp"

namespace leapwise::LEAPWISE_TARGET {

// Returns a position in the frame.
inline int choose_branch(Workspace& w, const Node& node) {
  if (node.flat) {
    int j = 0;
    while (!node.present(j)) ++j;
    return j;
  }
  const auto gain = [&](int q) {
    return load(node.c + q) * load(node.c + q) / load(node.s_diag + q);
  };
  if (!node.has_inverse || node.hi <= node.forced + 2) return position_of_largest(node.width, gain);
  const auto score = [&](int q) {
    const Vec beta = load(node.beta + q);
    const Vec delta =
        node.nullity ? beta * beta / (load(node.h_diag + q) + 1e-300) : load(w.drop_cost + q);
    return delta + PAR(bc, 0.5) * beta * load(node.c + q) + PAR(bg, 0) * gain(q);
  };
  return position_of_largest(node.width, score);
}

// A term's needs are decided before it: excluding one of them excludes much else.
inline int term_to_decide(const Workspace& w, int term) {
  for (int needed : w.terms.needs(term))
    if (w.decisions.state(needed) == Decisions::open &&
        w.terms.needs(needed).size() < w.terms.needs(term).size())
      return term_to_decide(w, needed);
  return term;
}

}  // namespace leapwise::LEAPWISE_TARGET
