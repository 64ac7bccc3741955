// The blocks of S and H that belong to whole terms, for searches that limit the number of terms.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "exact/tree/workspace.hpp"

LEAPWISE_BEGIN_SIMD

// A term among a node's candidates.
struct CandidateTerm {
  int term;
  std::span<const int> positions;
  int least;  // it adds from so many to all of its positions to the size of a model

  int most() const { return static_cast<int>(positions.size()); }
};
using CandidateTerms = std::span<CandidateTerm>;

inline CandidateTerms list_terms(Workspace& w, const Node& node) {
  CandidateTerm* list = w.arena.take<CandidateTerm>(std::min(node.m, w.terms.count()));
  int count = 0;
  int* next = w.arena.take<int>(node.m);
  for_each_term(w, node, [&](int term, std::span<const int> positions) {
    const int most = static_cast<int>(positions.size());
    const int least = std::clamp(w.dependence.redundancy.least_width[term], 1, most);
    list[count++] = {term, {next, positions.size()}, least};
    next = std::ranges::copy(positions, next).out;
  });
  return {list, list + count};
}

// A lower triangular W for some columns of one term. It changes their basis, which changes no fit.
struct TermBasis {
  int count = 0;
  int* positions = nullptr;
  double* rows = nullptr;  // count by count

  double at(int i, int j) const { return rows[i * count + j]; }
  // Replaces the entries [from, to) of `count` rows of this length by W times those rows.
  void combine(double* first, int length, int from, int to) const {
    const auto row = [=](int i) { return first + std::size_t(i) * length; };
    for (int i = count - 1; i >= 0; --i)
      combine_rows(
          i + 1, from, to, [&](int j) { return at(i, j); }, row,
          [own = row(i)](int q, Vec x) { store(own + q, x); });
  }
  // out = W x, where x is by position
  void apply(const double* x, double* out) const {
    for (int i = 0; i < count; ++i) {
      double total = 0;
      for (int j = 0; j <= i; ++j) total += at(i, j) * x[positions[j]];
      out[i] = total;
    }
  }
  // out = W'x, where out is by position
  void apply_transposed(const double* x, double* out) const {
    for (int j = 0; j < count; ++j) {
      double total = 0;
      for (int i = j; i < count; ++i) total += at(i, j) * x[i];
      out[positions[j]] = total;
    }
  }
};

inline int widest_of(std::span<const TermBasis> bases) {
  int widest = 0;
  for (const TermBasis& basis : bases) widest = std::max(widest, basis.count);
  return widest;
}

// One side of a node: S and c, or H and beta.
struct Side {
  const LazyMatrix& matrix;
  const double *diagonal, *vector;
  int width;

  static Side of_additions(const Node& node) {
    return {node.add.S, node.add.s_diag, node.add.c, node.width};
  }
  static Side of_deletions(const Node& node) {
    return {node.drop.H, node.drop.h_diag, node.drop.beta, node.width};
  }
  const double* base_row(int j) const {
    return matrix.is_stored() ? matrix.stored_row(j, width) : matrix.products->row(j);
  }
  // Writes W times the term's rows, up to this length, as rows of the node's width.
  void read(Workspace& w, const TermBasis& basis, int length, double* rows) const {
    for (int i = 0; i < basis.count; ++i) {
      const int j = basis.positions[i];
      double* row = rows + std::size_t(i) * width;
      matrix.subtract_pending(base_row(j), j, width, length,
                              [=](int q, Vec x) { store(row + q, x); });
      row[j] = diagonal[j];
    }
    basis.combine(rows, width, 0, length);
    w.work += basis.count * (40 + std::int64_t(length) * (4 + matrix.count + basis.count) / 8);
  }
};

// Gaussian elimination on the block A of a side's matrix at some positions. With b its vector, it
// finds b' inverse(A) b: what those columns gain together, or what they cost.
class Block {
 public:
  // If `inverts`, it can also give the W for which W A W' is the identity.
  Block(Workspace& w, const Side& side, std::span<const int> positions, bool inverts = false)
      : positions_(positions),
        k(static_cast<int>(positions.size())),
        stride(whole_vectors(k + 1 + (inverts ? k : 0))),
        rows_(w.arena.take(std::size_t(k + side.matrix.count) * stride)),
        kept_(w.arena.take<int>(k)) {
    const LazyMatrix& matrix = side.matrix;
    const int pending = k > 1 ? matrix.count : 0;
    for (int q = 0; q < (k + pending) * stride; q += lanes) store(rows_ + q, Vec{});
    for (int i = 0; i + 1 < k; ++i) {
      const double* from = side.base_row(positions[i]);
      for (int j = i + 1; j < k; ++j) row(i)[j] = from[positions[j]];
    }
    for (int p = 0; p < pending; ++p)
      for (int j = 0; j < k; ++j)
        row(k + p)[j] = matrix.pending[std::size_t(p) * side.width + positions[j]];
    for (int i = 0; i + 1 < k && pending; ++i)
      for (int q = (i + 1) & -lanes; q < k; q += lanes) {
        Vec x = load(row(i) + q);
        for (int p = 0; p < pending; ++p)
          x -= matrix.scales[p] * row(k + p)[i] * load(row(k + p) + q);
        store(row(i) + q, x);
      }
    for (int i = 0; i < k; ++i) {
      row(i)[i] = side.diagonal[positions[i]];
      row(i)[k] = side.vector[positions[i]];
      if (inverts) row(i)[k + 1 + i] = 1;
    }
    w.work += 30 + std::int64_t(k) * (k + pending) * (3 + stride / 16);
  }

  // Takes the columns in turn, and passes over each for which keeps(i, pivot) is false.
  template <class Keeps>
  double eliminate(Keeps keeps) {
    double total = 0;
    for (int i = 0; i < k; ++i) {
      const double* own = row(i);
      if (!keeps(i, own[i])) continue;
      kept_[rank_++] = i;
      const double scale = 1 / own[i];
      total += own[k] * own[k] * scale;
      for (int j = i + 1; j < k; ++j) {
        const double t = own[j] * scale;
        for (int q = j & -lanes; q < stride; q += lanes)
          store(row(j) + q, load(row(j) + q) - t * load(own + q));
      }
    }
    return total;
  }

  int rank() const { return rank_; }
  void list_kept(int* out) const {
    for (int i = 0; i < rank_; ++i) out[i] = positions_[kept_[i]];
  }
  TermBasis basis(Arena& arena) const {
    const TermBasis made{rank_, arena.take<int>(rank_), arena.take(std::size_t(rank_) * rank_)};
    list_kept(made.positions);
    for (int i = 0; i < rank_; ++i) {
      const double* own = row(kept_[i]);
      const double scale = 1 / std::sqrt(own[kept_[i]]);
      for (int j = 0; j <= i; ++j) made.rows[i * rank_ + j] = scale * own[k + 1 + kept_[j]];
    }
    return made;
  }

 private:
  static int whole_vectors(int count) { return (count + lanes - 1) & -lanes; }
  double* row(int i) const { return rows_ + std::size_t(i) * stride; }

  const std::span<const int> positions_;
  const int k, stride;
  double* const rows_;  // A from its diagonal on, b, and the identity; then the pending updates
  int* const kept_;
  int rank_ = 0;
};

// W A W', where A is the side's matrix and W has these bases down its diagonal. It has `count` rows
// of padded(count) entries, of which each is written from its own term's first column on.
inline double* change_bases(Workspace& w, const Side& side, std::span<const TermBasis> bases,
                            int count) {
  const int stride = padded(count), width = side.width;
  double* const out = w.arena.take(std::size_t(count) * stride);
  const Arena::Mark mark = w.arena.mark();
  double* const rows = w.arena.take(std::size_t(widest_of(bases)) * width);
  int* const positions = w.arena.take<int>(count);
  // Whole vectors are combined, and stray numbers in them could be slow to compute with.
  const auto clear = [=](int i, int j) {
    store(out + std::size_t(i) * stride + (j & -lanes), Vec{});
  };
  for (int i = 0; i < count; ++i) clear(i, count - 1);
  int end = 0;
  for (const TermBasis& basis : bases) {
    if (basis.count == 0) continue;
    const int first = end;
    for (int i = 0; i < basis.count; ++i) clear(end, first), positions[end++] = basis.positions[i];
    side.read(w, basis, positions[end - 1] + 1, rows);
    for (int s = 0; s < end; ++s)
      for (int i = 0; i < basis.count; ++i)
        out[std::size_t(s) * stride + first + i] = rows[std::size_t(i) * width + positions[s]];
    w.spend(std::int64_t(3) * basis.count * end);
  }
  end = 0;
  for (const TermBasis& basis : bases) {
    basis.combine(out + std::size_t(end) * stride, stride, end & -lanes, count);
    end += basis.count;
  }
  w.arena.release(mark);
  return out;
}

LEAPWISE_END_SIMD
