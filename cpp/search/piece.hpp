// A piece is a part of a search, as a plain value. Threads, checkpoints and clusters pass nothing
// else.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "model/terms.hpp"

namespace leapwise {

// The models that hold `forced`, avoid `excluded` and have a size from lo to hi().
struct Piece {
  Subset forced, excluded;
  int lo = 0;
  std::vector<double> bounds;  // for each size, a loss that none of these models is below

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

// The parts of the pieces that have this size, and the parts that have any other.
inline std::pair<std::vector<Piece>, std::vector<Piece>> split_off_size(
    const std::vector<Piece>& pieces, int size) {
  std::pair<std::vector<Piece>, std::vector<Piece>> parts;
  const auto add = [](std::vector<Piece>& list, const Piece& piece, int from, int to) {
    if (std::max(from, piece.lo) <= std::min(to, piece.hi()))
      list.emplace_back(piece).keep_sizes(from, to);
  };
  for (const Piece& piece : pieces) {
    add(parts.first, piece, size, size);
    add(parts.second, piece, piece.lo, size - 1);
    add(parts.second, piece, size + 1, piece.hi());
  }
  return parts;
}

}  // namespace leapwise
