// Which term to decide next.
#pragma once

#include "exact/tree/simple_bound.hpp"

namespace leapwise::LEAPWISE_TARGET {

// Returns a position in the frame.
inline int choose_branch(Workspace& w, const Node& node, bool relaxed) {
  if (node.flat) {
    int j = 0;
    while (!node.present(j)) ++j;
    return j;
  }
  const auto gain = [&](int q) {
    return load(node.c + q) * load(node.c + q) / load(node.s_diag + q);
  };
  if (!node.has_inverse) return position_of_largest(node.width, gain);
  const auto per_h = [&](Vec x, int q) { return x / (load(node.h_diag + q) + 1e-300); };

  if (relaxed)
    return position_of_largest(node.width, [&](int q) {
      const Vec b = load(w.relaxed + q);
      return b * (PAR(k7, 1) * per_h(load(node.beta + q), q) + PAR(k3, 1) * load(node.c + q) +
                  PAR(k6, 0.5) * b * load(node.s_diag + q));
    });
  return position_of_largest(node.width, [&](int q) {
    const Vec delta =
        node.nullity ? per_h(load(node.beta + q) * load(node.beta + q), q) : load(w.drop_cost + q);
    return delta;
  });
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
