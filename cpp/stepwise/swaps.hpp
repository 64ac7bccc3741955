// Scores the exchanges of one held term for one absent term.
#pragma once

#include <vector>

#include "stepwise/walker.hpp"

namespace leapwise {

// A model one move away, and the RSS that it is expected to have.
struct Neighbour {
  Subset terms;
  int size;
  double rss;
};

// A local search moves only for a gain that rounding cannot explain, so it ends.
inline constexpr double least_gain = 1e-10;  // as a share of the RSS
inline bool improves(double rss, double on) { return rss < on * (1 - least_gain); }

// The best exchange that leads to each size. The walker ends with the model that it began with.
std::vector<Neighbour> best_swaps(Walker& walker);

// Makes the best exchange within the size until none improves.
void swap_while_improving(Walker& walker);

}  // namespace leapwise
