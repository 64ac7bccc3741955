// Scores the terms that could enter or leave the walker's model.
//
// The templates, here and in greedy.hpp and stepper.hpp, take any walker that has the functions
// declared here. That of glm/ has a deviance in place of the RSS.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <optional>
#include <tuple>
#include <vector>

#include "stepwise/f_test.hpp"
#include "stepwise/walker.hpp"

namespace leapwise {

struct Move {
  int term;
  int df;      // the change in size: negative for a removal
  double rss;  // after the move
  bool tied = false;
};

// The best move of each df, which is all that any rule can choose. Ties keep the earlier term in.
// There are no additions once the runtime is stopped, and those of more than `room` columns may be
// left out.
std::vector<Move> additions(Walker& walker, int room = std::numeric_limits<int>::max());
std::vector<Move> removals(Walker& walker);
// Whether the term is held with a rival, and is not forced.
bool meets_rival(int t, const Walker& walker);
// Removals of terms that are held with a rival, each with the terms that need it.
std::vector<Move> rival_removals(Walker& walker);

// The F test between the walker's model and the one that the move leads to.
FTest test_of(const Move& move, Walker& walker);

// The addition with the least p-value, or the removal with the greatest. Where p-values are equal,
// as beside an exact fit, the change in RSS for each column decides, and then the smaller size.
template <class AnyWalker>
std::optional<Move> best_by_p_value(const std::vector<Move>& moves, AnyWalker& walker) {
  if (moves.empty()) return std::nullopt;
  if (moves.size() == 1) return moves[0];
  return std::ranges::min(moves, {}, [&](const Move& move) {
    const double log_p = test_of(move, walker).log_p();
    const double change = (move.rss - walker.rss()) / std::max(std::abs(move.df), 1);
    return std::tuple(move.df != 0, move.df > 0 ? log_p : -log_p, change, move.df);
  });
}

// Returns the terms that moved. Some others may be idle afterwards.
template <class AnyWalker>
Subset make(const Move& move, AnyWalker& walker) {
  const bool enters = !walker.holds(move.term);
  Subset terms = enters ? walker.entering_with(move.term) : walker.leaving_with(move.term);
  enters ? walker.add(terms) : walker.drop(terms);
  return terms;
}

}  // namespace leapwise
