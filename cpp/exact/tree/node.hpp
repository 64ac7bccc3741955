// A node of the tree: the models that hold the forced columns F and some of the m candidates C.
//
// S holds the products of the candidates after regression on F, and H is its inverse. Both carry a
// small shift on the diagonal that exceeds their rounding errors, down for S and up for H, so every
// RSS that they give is a lower bound however ill-conditioned they are. Where errors would loosen a
// bound much, the node is rebuilt from R. docs/algorithm.md derives all this, in the same letters.
#pragma once

#include <cstdint>

#include "exact/tree/gain_state.hpp"
#include "exact/tree/lazy_matrix.hpp"
#include "runtime/arena.hpp"

LEAPWISE_BEGIN_SIMD

// What adding candidates to F gains. Adding j alone gains c[j]² / s_diag[j].
struct Additions {
  double rss;          // of F
  double rss_floor;    // below this, rss has lost its digits
  double least_pivot;  // below this, only R can say whether a column adds to the rank
  double* c;           // the products of the candidates with the response; NaN off the candidates
  double* s_diag;
  LazyMatrix S;  // its own diagonal is NaN
};

// What dropping candidates from F and C together costs. Dropping j alone costs beta[j]² /
// h_diag[j].
struct Deletions {
  double rss;      // at most that of F and C, times the slack
  double slack;    // cutoffs are stretched by this, for the error in inverting R
  int rank_limit;  // at least the rank of F and C
  // With many more candidates than rows, H would bound nothing, and the rest is left out.
  bool has_inverse;
  double* beta;  // the coefficients, H c; NaN off the candidates
  double* h_diag;
  const double* h_floor;  // below this, h_diag has lost its digits
  LazyMatrix H;

  double least_rss() const { return rss / slack; }
};

// A basis of the exact dependencies among the candidates, given F. If there are any, H is a
// generalised inverse, and dropping a column of one is free.
struct Dependencies {
  int count;
  double* vectors;
};

// H in single precision and scaled by D, with the first `count` of its pending updates applied.
struct FloatCopy {
  const float* data = nullptr;
  float* room = nullptr;  // this node's own
  int count = 0;
};

// What the dual bound inherits from node to node: see dual_bound.hpp.
struct DualState {
  bool exists;
  float root_t;   // the square root of the level t
  double* scale;  // 1 / sqrt(D), or 0 for a column that takes no part
  double* v;
  std::int64_t tightened_at;  // when D last was, in nodes
  FloatCopy K;
};

struct TermDiagonal;

// What the bounds by term inherit from node to node: see term_limit.hpp and term_dual.hpp.
struct TermState {
  double* least_rss;  // by size: the highest bound on the way here
  // Unless D is null, no model has an RSS below the ceiling less the weights of its terms.
  const TermDiagonal* diagonal;
  double ceiling;
  double* weights;      // by term
  double* v;            // by column of the triangle
  double level;         // the length of z at which a term of one column is just worth keeping
  double column_share;  // how much of that level is a price for each column, not for each term
  int aim;              // the size whose bound fell furthest short
};

// Each vector has `width` entries. A candidate keeps its position in them until they are packed.
struct Node {
  Arena::Mark mark;  // where its own memory begins
  int forced, m, width;
  int lo, hi;         // the sizes still open
  const int* column;  // of the triangle, at each position; the columns of a term are adjacent
  bool all_tie;       // no bound can tell its models apart, so only the tie rule prunes

  Additions add;
  Deletions drop;
  Dependencies nulls;
  DualState dual;
  GainState* gains;           // its own, or null if it has H
  const TermState* by_terms;  // null unless it or an ancestor has been bounded by term

  int top() const { return forced + m; }    // the size of F and C together
  int room() const { return hi - forced; }  // the most columns that an open size adds to F
  bool is_open() const { return lo <= hi; }
  bool present(int j) const { return add.c[j] == add.c[j]; }
  double* null(int i) const { return nulls.vectors + std::size_t(i) * width; }
};

// Narrows the open sizes from both ends.
template <class Hopeless>
inline void close_sizes(Node& node, Hopeless hopeless) {
  while (node.is_open() && hopeless(node.hi)) --node.hi;
  while (node.lo < node.hi && hopeless(node.lo)) ++node.lo;
}

LEAPWISE_END_SIMD
