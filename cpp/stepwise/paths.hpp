// Greedy searches that give a model for each size.
//
// `freedom` is the residual degrees of freedom of the model of size 0: the rows, less one for an
// intercept. The F test that chooses among terms of different widths needs it. A search that is
// stopped returns the sizes that it has reached.
#pragma once

#include <vector>

#include "model/selection.hpp"
#include "runtime/runtime.hpp"

namespace leapwise {

// With `swap`, each step is followed by exchanges of terms for as long as they lower the RSS.
Selection forward_path(const Problem& problem, double freedom, bool swap, Runtime& runtime);

// Throws std::invalid_argument if the full model has no residual degrees of freedom.
Selection backward_path(const Problem& problem, double freedom, Runtime& runtime);

// Local search for the exact search's incumbents. From both paths and from `starts` (any sizes, or
// none), it adds, drops and swaps terms until no size improves or runtime.seconds() passes
// `deadline`; the forward path is always completed. Returns the best allowed subset seen of each
// size up to max_size, smallest first. With no `freedom`, widths are compared by gain per column.
std::vector<Subset> improve(const Problem& problem, const std::vector<Subset>& starts,
                            double deadline, Runtime& runtime, double freedom = 0);

}  // namespace leapwise
