// Adds the models that the tree passed over because they only tie with one that it visited.
#pragma once

#include <vector>

#include "exact/dependence.hpp"
#include "exact/judge.hpp"

namespace leapwise {

// Offers the models that span the same as those on the board but come after them, unless their
// size is still open. False if a stop cut that short.
bool offer_equivalents(const Problem& problem, const Dependence& dependence, Leaderboard& board,
                       Judge& judge, const std::vector<double>& open_bounds, Runtime& runtime);

}  // namespace leapwise
