// One thread's walk through the tree of a piece.
#pragma once

#include <cstdint>
#include <memory>

#include "exact/dependence.hpp"
#include "runtime/runtime.hpp"
#include "search/leaderboard.hpp"
#include "search/piece.hpp"
#include "search/pool.hpp"

namespace leapwise {

// About a millisecond.
inline constexpr std::int64_t work_before_sharing = 2'000'000;

// Which bounds the tree uses beside the RSS of all its candidates. Tests force each in turn.
enum class Bounds { automatic, simple, dual };

// How many times each bound has closed a size of a node.
struct Pruned {
  std::int64_t simple = 0, dual = 0;
};

// What all threads of a search share.
struct Ground {
  const Problem& problem;
  const Dependence& dependence;
  Leaderboard& board;
  Runtime& runtime;
  Bounds bounds;
};

// When to pause, on the runtime's clock. Work is counted in vector operations, roughly.
struct Slice {
  double until = infinity;        // at the next branch after this
  double deadline = infinity;     // at once, even if part of a node's work is lost
  std::int64_t work = INT64_MAX;  // at the next branch after a thread's count passes this
};

class Explorer {
 public:
  virtual ~Explorer() = default;

  // Searches the piece. What it hands to idle threads, or leaves on pausing, goes to the pool.
  virtual void explore(const Piece& piece, Pool& pool, const Slice& slice) = 0;
  // The work that the piece needs, estimated from random paths whose nodes have about `effort`
  // candidates in all.
  virtual double estimate(const Piece& piece, std::int64_t effort, double deadline) = 0;

  std::int64_t nodes = 0, work = 0;
  Pruned pruned;
};

LEAPWISE_KERNEL(std::unique_ptr<Explorer> make_explorer(const Ground& ground))

}  // namespace leapwise
