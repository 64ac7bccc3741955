// For each size, the most that a limited number of whole terms can weigh: a knapsack problem.
#pragma once

#include <algorithm>

#include "exact/tree/term_blocks.hpp"

LEAPWISE_BEGIN_SIMD

class HeaviestTerms {
 public:
  // `weights` are by term. A set has up to `most` terms and adds up to `room` columns.
  HeaviestTerms(Workspace& w, CandidateTerms terms, const double* weights, int most, int room)
      : length_(padded(room + 1)), table_(w.arena.take(std::size_t(most + 1) * 2 * length_)) {
    // Each row has as many entries of minus infinity before it, which stand for negative sizes.
    std::fill_n(table_, std::size_t(most + 1) * 2 * length_, -infinity);
    for (int count = 0; count <= most; ++count) row(count)[0] = 0;
    int seen = 0;
    for (const CandidateTerm& each : terms) {
      const double weight = weights[each.term];
      for (int count = most; count > 0; --count) {
        const double* fewer = row(count - 1);
        double* own = row(count);
        for (int added = each.least; added <= std::min(each.most(), room); ++added)
          for (int q = added & -lanes; q <= std::min(room, seen + added); q += lanes)
            store(own + q, larger(load(fewer + q - added) + weight, load(own + q)));
      }
      seen += each.most();
      w.work += most * (each.most() - each.least + 1) * (4 + length_ / 6);
    }
  }

  // Minus infinity where no set of up to so many terms adds just that many columns.
  double weight(int count, int added) const { return row(count)[added]; }

 private:
  double* row(int count) const { return table_ + std::size_t(2 * count + 1) * length_; }

  const int length_;
  double* const table_;
};

LEAPWISE_END_SIMD
