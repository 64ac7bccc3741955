// The least-squares tree, as the search layer walks it. Its parts are in tree/.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "exact/dependence.hpp"
#include "search/explorer.hpp"
#include "search/leaderboard.hpp"

namespace leapwise {

// Which bounds the tree uses beside the RSS of all its candidates. Tests force each in turn.
enum class Bounds { automatic, simple, dual };

// How many times a forced bound has closed a size of a node.
struct Pruned {
  std::int64_t simple = 0, dual = 0;
};

// What all threads of a search share.
struct SharedState {
  const Problem& problem;
  const Dependence& dependence;
  Leaderboard& board;
  Runtime& runtime;
  Bounds bounds;
  std::atomic<std::int64_t>& pruned;
};

LEAPWISE_KERNEL(std::unique_ptr<Explorer> make_tree_explorer(const SharedState& shared))

}  // namespace leapwise
