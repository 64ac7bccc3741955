// The single steps that the paths, the local search and the stepwise procedures share.
#pragma once

#include <optional>

#include "stepwise/moves.hpp"

namespace leapwise {

// Each makes the best move by p-value that does not take the size past `limit`, and drops any term
// that it leaves idle. They return the move, or nothing if there is none.
std::optional<Move> step_forward(Walker& walker, int limit);
std::optional<Move> step_backward(Walker& walker, int limit);

// The next removal that an unallowed model needs: rivals first, and then idle terms.
std::optional<Move> needed_removal(Walker& walker);

// Moves to the model of every term that some allowed model of at most `max_size` holds; it may hold
// rivals and idle terms. Gives up, and returns false, on reaching `limit` columns or being stopped.
bool add_all_terms(Walker& walker, int max_size, double limit);

// The same, but throws std::invalid_argument if that model has no residual degrees of freedom.
void start_full(Walker& walker, int max_size);

}  // namespace leapwise
