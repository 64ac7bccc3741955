// A node of the tree, and the workspace that one thread's nodes share.
//
// A node has forced columns F and m candidates C. S is the Schur complement of C given F, and H its
// inverse. Both carry a small shift on the diagonal that exceeds their rounding errors, down for S
// and up for H, so every RSS that they give is a lower bound however ill-conditioned they are.
// Errors can only loosen a bound; where they would loosen it much, the node is rebuilt from R.
#pragma once

#include "exact/decisions.hpp"
#include "exact/explorer.hpp"
#include "exact/tree/lazy_matrix.hpp"

LEAPWISE_BEGIN_SIMD

// H in single precision and scaled by D, with the first `count` of its pending updates applied.
struct FloatCopy {
  const float* data = nullptr;
  float* room = nullptr;  // this node's own
  int count = 0;
};

// Candidates keep their positions in a frame of `width` lanes until it pays to pack them.
struct Node {
  Arena::Mark mark;  // where its own memory begins
  int forced, m, width;
  int lo, hi;         // the sizes still open
  const int* column;  // of the triangle, at each position; the columns of a term are adjacent

  double rss_forced;  // of F
  double rss_floor;   // below this, rss_forced has lost its digits
  double* c;          // partial covariances with the response; NaN off the candidates
  double* s_diag;
  double least_pivot;  // below this, only R can say whether a column adds to the rank
  LazyMatrix S;        // its own diagonal is NaN

  // With many more candidates than rows, H would bound nothing and is left out.
  bool has_inverse;
  int rank_limit;  // at least the rank of F and C
  double rss_all;  // of F and C
  double slack;    // cutoffs are stretched by this, for the error in inverting R
  double* beta;    // H c; NaN off the candidates
  double* h_diag;
  const double* h_floor;  // below this, h_diag has lost its digits
  LazyMatrix H;

  // A basis of the dependencies among candidates given F. H is then a generalised inverse, and
  // dropping a column of a dependency is free.
  int nullity;
  double* nulls;

  // The dual bound rests on a diagonal D such that diag(D) - H is positive definite.
  bool has_dual;
  float dual_level;
  double* dual_scale;  // 1 / sqrt(D), or 0 for a column that takes no part
  double* dual_point;
  std::int64_t tightened_at;  // in nodes
  FloatCopy K;

  bool flat;  // its models all tie, so it branches in the order of the tie rule

  int top() const { return forced + m; }
  bool is_open() const { return lo <= hi; }
  bool present(int j) const { return c[j] == c[j]; }

  static constexpr int vectors = 6;
  void allocate_vectors(Arena& arena) {
    c = arena.take(vectors * width + 8);
    s_diag = c + width;
    beta = s_diag + width;
    h_diag = beta + width;
    dual_scale = h_diag + width;
    dual_point = dual_scale + width;
  }
};

// Thrown to leave the tree at once.
struct Pause {};

struct Workspace {
  Workspace(const Ground& shared, Explorer& counters)
      : ground(shared),
        triangle(shared.dependence.exact()),
        terms(shared.problem.terms),
        board(shared.board),
        nodes(counters.nodes),
        work(counters.work),
        pruned(counters.pruned),
        shift((32 + std::min(triangle.p, triangle.rows)) * std::numeric_limits<double>::epsilon()),
        decisions(terms, shared.dependence),
        judge(shared.problem, board, shared.runtime.target),
        factor(shared.runtime.target),
        packer(padded(triangle.p)),
        rows(arena.take<int>(padded(triangle.p) + 16)),
        drop_cost(arena.take(padded(triangle.p) + 8)),
        scratch(arena.take(4 * padded(triangle.p) + 32)),
        relaxed(arena.take(padded(triangle.p))),
        dual_rows(arena.take<int>(padded(triangle.p) + 16)),
        dual_scratch(arena.take<float>(9 * (padded(triangle.p) + 8))) {}

  const Ground ground;
  const Triangle triangle;
  const Terms& terms;
  Leaderboard& board;
  std::int64_t &nodes, &work;
  Pruned& pruned;
  const double shift;
  const double exact_rss = leapwise::exact_rss(ground.problem.triangle);
  const int overcount = ground.dependence.overcount;
  int least_size = 0, most_size = 0;  // of the piece
  double deadline = infinity;
  std::int64_t next_check = 0;
  bool use_dual = ground.bounds != Bounds::simple;
  bool has_relaxed = false;  // the node just settled left its coefficients in `relaxed`
  bool probing = false;      // only counting work, so nothing is offered

  Arena arena;
  Decisions decisions;
  Judge judge;
  Factor factor;
  Packer packer;
  std::vector<int> widths = std::vector<int>(terms.count());  // by term
  int* const rows;
  double* const drop_cost;
  double* const scratch;
  double* const relaxed;  // the coefficients of the dual bound's relaxed problem
  int* const dual_rows;
  float* const dual_scratch;

  int term_at(const Node& node, int j) const { return terms.of_column(node.column[j]); }
  // The RSS to beat for a model that the tree counts so many columns in.
  double cutoff(int count) const {
    if (overcount == 0) return board.cutoff(count);
    double most = -infinity;
    for (int size = std::max(count - overcount, least_size); size <= std::min(count, most_size);
         ++size)
      most = std::max(most, board.cutoff(size));
    return most;
  }
  // A dependency can do without column j where null[j]² is at most this times h_diag[j]: the other
  // columns then make up for it exactly.
  const double dispensable = [&] {
    double least = infinity;
    for (int j = 0; j < triangle.p; ++j) least = std::min(least, triangle.noise(j));
    return least * least;
  }();
  // A pivot this small, in a column of length 1, cannot be told from zero on S or H.
  double small_pivot() const { return 256 * shift; }

  // Counts work inside a long step, which a stop or the deadline may abandon.
  void spend(std::int64_t amount) {
    if ((work += amount) < next_check) return;
    next_check = work + (1 << 20);
    if (ground.runtime.stopped() || ground.runtime.seconds() > deadline) throw Pause();
  }
};

LEAPWISE_END_SIMD
