// The time that a piece of work may take.
#pragma once

#include <limits>

namespace leapwise {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

struct Budget {
  double time_limit = infinity;  // seconds on the runtime's clock
  double patience = infinity;    // give up once the work clearly needs more seconds than this

  // Estimates are rough, so work is too large only if it is well past the patience.
  bool is_too_large(double seconds_needed) const { return seconds_needed > 1.5 * patience; }
};

}  // namespace leapwise
