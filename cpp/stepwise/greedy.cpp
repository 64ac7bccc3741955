#include "stepwise/greedy.hpp"

#include <stdexcept>

namespace leapwise {
namespace {

// At the very edge of the rank tolerance a move may change no rank, and would be offered for ever.
std::optional<Move> step(const Move& move, Walker& walker) {
  const int before = walker.size();
  make(move, walker);
  walker.drop_idle_terms();
  return (walker.size() - before) * move.df > 0 ? std::optional(move) : std::nullopt;
}

}  // namespace

std::optional<Move> step_forward(Walker& walker, double freedom, int limit) {
  if (walker.size() >= limit) return std::nullopt;
  const std::optional<Move> move = best_by_p_value(additions(walker), walker, freedom);
  return move && walker.size() + move->df <= limit ? step(*move, walker) : std::nullopt;
}

std::optional<Move> step_backward(Walker& walker, double freedom, int limit) {
  if (walker.size() <= limit) return std::nullopt;
  const std::optional<Move> move = best_by_p_value(removals(walker), walker, freedom);
  return move && walker.size() + move->df >= limit ? step(*move, walker) : std::nullopt;
}

std::optional<Move> needed_removal(Walker& walker, double freedom) {
  if (walker.rules.has_rules())
    if (const auto move = best_by_p_value(rival_removals(walker), walker, freedom)) return move;
  const int idle = walker.idle_term();
  return idle < 0 ? std::nullopt : std::optional(Move{idle, 0, walker.rss()});
}

bool add_everything(Walker& walker, double limit) {
  const Terms& rules = walker.rules;
  for (int t = 0; t < rules.count() && walker.size() < limit; ++t) {
    if (walker.runtime.stopped()) return false;
    if (!walker.holds(t) && (!rules.has_rules() || rules.allows(rules.closure({t}))))
      walker.add({&t, 1});
  }
  return walker.size() < limit;
}

void start_full(Walker& walker, double freedom) {
  if (!add_everything(walker, freedom) && !walker.runtime.stopped())
    throw std::invalid_argument(
        "backward elimination starts from the model of all the terms, and there are too few rows "
        "(or training rows) to leave that model a residual degree of freedom. Use forward, "
        "stepwise from an empty start, or best_subsets with a max_size");
}

}  // namespace leapwise
