// The single steps that the paths, the local search and the stepwise procedures share.
#pragma once

#include <optional>

#include "stepwise/moves.hpp"

namespace leapwise {

// At the very edge of the rank tolerance a move may change no rank, and would be offered for ever.
template <class AnyWalker>
std::optional<Move> make_step(const std::optional<Move>& move, AnyWalker& walker) {
  if (!move) return std::nullopt;
  const int before = walker.size();
  make(*move, walker);
  walker.drop_idle_terms();
  return (walker.size() - before) * move->df > 0 ? move : std::nullopt;
}

// The next two make the best move by p-value that does not take the size past `limit`, and drop any
// term that it leaves idle. They return the move, or nothing if there is none.
template <class AnyWalker>
std::optional<Move> step_forward(AnyWalker& walker, int limit) {
  if (walker.size() >= limit) return std::nullopt;
  std::vector<Move> moves = additions(walker, limit - walker.size());
  std::erase_if(moves, [&](const Move& move) { return walker.size() + move.df > limit; });
  return make_step(best_by_p_value(moves, walker), walker);
}

template <class AnyWalker>
std::optional<Move> step_backward(AnyWalker& walker, int limit) {
  if (walker.size() <= limit) return std::nullopt;
  std::vector<Move> moves = removals(walker);
  std::erase_if(moves, [&](const Move& move) { return walker.size() + move.df < limit; });
  return make_step(best_by_p_value(moves, walker), walker);
}

// The next removal that an unallowed model needs: rivals first, then idle terms, and then the
// weakest of too many terms.
template <class AnyWalker>
std::optional<Move> needed_removal(AnyWalker& walker) {
  if (walker.rules.has_rules())
    if (const auto move = best_by_p_value(rival_removals(walker), walker)) return move;
  if (const int idle = walker.idle_term(); idle >= 0) return Move{idle, 0, walker.rss()};
  if (std::ssize(walker.terms()) <= walker.rules.max_terms()) return std::nullopt;
  return best_by_p_value(removals(walker), walker);
}

// Moves to the model of every term that some allowed model of at most `max_size` holds; it may hold
// rivals, idle terms and too many terms. Gives up, and returns false, on reaching `limit` columns
// or being stopped.
bool add_all_terms(Walker& walker, int max_size, double limit);

// The same, but throws std::invalid_argument if that model has no residual degrees of freedom.
void start_full(Walker& walker, int max_size);

}  // namespace leapwise
