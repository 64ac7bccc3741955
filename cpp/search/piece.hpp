// A part of the search as a plain value. Threads, checkpoints and clusters pass nothing else.
#pragma once

#include <algorithm>
#include <vector>

#include "model/terms.hpp"

namespace leapwise {

// The models that hold `forced`, avoid `excluded` and have a size from lo to hi().
struct Piece {
  Subset forced, excluded;
  int lo = 0;
  std::vector<double> bounds;  // for each size, an RSS that none of these models is below

  int hi() const { return lo + static_cast<int>(bounds.size()) - 1; }
  bool empty() const { return bounds.empty(); }

  void keep_sizes(int from, int to) {
    from = std::max(from, lo);
    to = std::min(to, hi());
    if (from > to) return bounds.clear();
    bounds = {bounds.begin() + (from - lo), bounds.begin() + (to - lo) + 1};
    lo = from;
  }
};

}  // namespace leapwise
