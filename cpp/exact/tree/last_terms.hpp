// The best models with one or two whole terms more than F, of every size at once.
#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "exact/tree/known_spans.hpp"
#include "exact/tree/offers.hpp"
#include "exact/tree/term_blocks.hpp"

LEAPWISE_BEGIN_SIMD

class LastTerms {
 public:
  // Entry i of `cutoffs` is the RSS to beat with i columns more than F, up to the node's room.
  LastTerms(Workspace& workspace, const Node& parent, double* cutoffs)
      : w(workspace), node(parent), cutoffs_(cutoffs) {}

  // Offers the sets of up to `most` of these terms that may beat their cutoffs.
  void solve(CandidateTerms terms, int most) {
    const Arena::Mark mark = w.arena.mark();
    if (most == 1) {
      for (const CandidateTerm& each : terms) try_set(each.positions);
    } else {
      std::vector<Added> added;
      for (const CandidateTerm& each : terms) {
        Added& own = added.emplace_back(Added{each, {}, 0});
        own.rss = node.add.rss - try_set(each.positions, &own.basis) * (1 + tuning::pair_margin);
      }
      scan_with_singles(added);
      std::erase_if(added, [](const Added& each) { return each.term.most() == 1; });
      scan_wide_pairs(added);
    }
    w.arena.release(mark);
    follow_leads();
  }

 private:
  struct Added {
    CandidateTerm term;
    TermBasis basis;  // in which its columns are orthonormal given F; empty if none is sound
    double rss;       // at most that of F and the term
  };
  struct SetLead {
    double rss;
    std::vector<int> positions;
  };

  double cutoff(int added) const { return added <= node.room() ? cutoffs_[added] : -infinity; }

  // The best come first, since they lower the cutoffs for the rest.
  void follow_leads() {
    std::ranges::sort(leads_, {}, &SetLead::rss);
    for (const auto& [rss, positions] : leads_) {
      const int added = static_cast<int>(positions.size());
      if (rss <= cutoff(added)) offer(w, node, positions, rss);
      cutoffs_[added] = std::min(cutoffs_[added], w.cutoff(node.forced + added));
    }
    leads_.clear();
  }

  // Notes the terms with these positions if they may beat their cutoff, and returns their gain.
  // Their basis is left empty unless it is well enough conditioned for the screen of pairs.
  double try_set(std::span<const int> positions, TermBasis* basis = nullptr) {
    const Arena::Mark mark = w.arena.mark();
    Block block(w, side_, positions, basis);
    const double least_clear = std::max(w.small_pivot, node.add.least_pivot);
    double least_pivot = infinity;
    bool is_clear = true;
    const double gain = block.eliminate([&](int i, double pivot) {
      if (pivot > least_clear) return least_pivot = std::min(least_pivot, pivot), true;
      is_clear = is_clear && is_spanned(positions[i], positions.first(i));
      return false;
    });
    if (!is_clear) {
      offer_unscreened(positions);
    } else if (block.rank() > 0 && node.add.rss - gain <= cutoff(block.rank())) {
      leads_.push_back({node.add.rss - gain, std::vector<int>(block.rank())});
      block.list_kept(leads_.back().positions.data());
      if (std::ssize(leads_) >= tuning::most_leads_of_terms) follow_leads();
    }
    if (!basis) return w.arena.release(mark), gain;
    const double least_screened =
        std::max(tuning::least_screened_pivot, least_clear / tuning::least_screened_rest);
    *basis = is_clear && least_pivot > least_screened ? block.basis(w.arena) : TermBasis{};
    return gain;
  }

  bool is_spanned(int position, std::span<const int> earlier) {
    return is_known_to_span(w, node.column[position], [&](int column) {
      return w.decisions.state(w.terms.of_column(column)) == Decisions::in ||
             std::ranges::any_of(earlier, [&](int j) { return node.column[j] == column; });
    });
  }

  // S has lost its digits on these columns, so only a fit can tell their size and gain.
  [[gnu::noinline]] void offer_unscreened(std::span<const int> positions) {
    Subset subset = w.decisions.forced();
    for (int j : positions) subset.push_back(w.term_at(node, j));
    if (!w.is_estimating) w.judge.offer(w.terms.closure(std::move(subset)));
    w.spend(work_of_fit(w, node.forced + static_cast<int>(positions.size())));
  }

  void try_pair(std::span<const int> a, std::span<const int> b) {
    pair_.assign(a.begin(), a.end());
    pair_.insert(pair_.end(), b.begin(), b.end());
    try_set(pair_);
  }

  // The screen of pairs. In the terms' orthonormal bases, let B hold the products of a's columns
  // with b's, and let e = c_b - B'c_a. Then b adds e' inverse(I - B'B) e to a's gain. That is at
  // most |e|² over 1 less the sum of the squares of B, and just that where b is one column.
  //
  // This gives the squares of B and of e for one vector of b's columns.
  static std::pair<Vec, Vec> squares_beside(int count, const double* c_a, const double* rows,
                                            int stride, Vec e) {
    Vec overlap{};
    for (int i = 0; i < count; ++i) {
      const Vec x = load(rows + std::size_t(i) * stride);
      overlap += x * x;
      e -= c_a[i] * x;
    }
    return {overlap, e * e};
  }

  // Pairs each wide term with all the single columns, and each of those with the earlier ones.
  void scan_with_singles(std::span<const Added> added) {
    const int width = node.width;
    double *c = w.arena.take(width), *squares = w.arena.take(width);
    std::fill_n(c, width, absent);
    std::fill_n(squares, width, 0.0);
    int widest = 0, end = 0;
    for (const auto& [term, basis, rss] : added) {
      widest = std::max(widest, basis.count);
      if (term.most() > 1) continue;
      const int j = term.positions[0];
      c[j] = node.add.c[j];
      squares[j] = basis.count * node.add.s_diag[j] * (1 - tuning::pair_margin);
      end = j + 1;
    }
    double *rows = w.arena.take(std::size_t(widest) * width), *c_a = w.arena.take(widest);
    for (const auto& [term, basis, rss] : added) {
      const int length = term.most() == 1 ? term.positions[0] : end;
      side_.read(w, basis, length, rows);
      basis.apply(node.add.c, c_a);
      const Vec needed = splat(basis.count ? rss - cutoff(basis.count + 1) : -infinity);
      for (int q = 0; q < length; q += lanes) {
        const Vec own = load(squares + q);
        const auto [overlap, gain] = squares_beside(basis.count, c_a, rows + q, width, load(c + q));
        const unsigned is_doubtful = at_most(own - overlap, tuning::least_screened_rest * own);
        for (unsigned passed =
                 at_most(needed * (own - overlap), gain) | (is_doubtful & at_most(gain, gain));
             passed; passed &= passed - 1)
          if (const int j = q + std::countr_zero(passed); j < length)
            try_pair(term.positions, {&j, 1});
      }
      w.spend(length * (4 + basis.count) / 4);
    }
  }

  void scan_wide_pairs(std::span<const Added> added) {
    const int count = static_cast<int>(added.size());
    TermBasis* bases = w.arena.take<TermBasis>(count);
    int* starts = w.arena.take<int>(count + 1);
    starts[0] = 0;
    for (int a = 0; a < count; ++a) starts[a + 1] = starts[a] + (bases[a] = added[a].basis).count;
    const int columns = starts[count], stride = padded(columns);
    const double* products = change_bases(w, side_, {bases, bases + count}, columns);
    double *c = w.arena.take(stride), *overlaps = w.arena.take(stride),
           *gains = w.arena.take(stride);
    std::fill(c + columns, c + stride, 0.0);
    for (int a = 0; a < count; ++a) bases[a].apply(node.add.c, c + starts[a]);
    for (int a = 0; a + 1 < count; ++a) {
      const double* rows = products + std::size_t(starts[a]) * stride;
      for (int q = starts[a + 1] & -lanes; q < columns; q += lanes) {
        const auto [overlap, gain] =
            squares_beside(bases[a].count, c + starts[a], rows + q, stride, load(c + q));
        store(overlaps + q, overlap);
        store(gains + q, gain);
      }
      for (int b = a + 1; b < count; ++b) {
        double rest = 1 - tuning::pair_margin, gain = 0;
        for (int i = starts[b]; i < starts[b + 1]; ++i) rest -= overlaps[i], gain += gains[i];
        const bool is_screened =
            bases[a].count && bases[b].count && rest > tuning::least_screened_rest;
        if (is_screened ? gain >= rest * (added[a].rss - cutoff(bases[a].count + bases[b].count))
                        : added[a].term.least + added[b].term.least - 2 <= node.room())
          try_pair(added[a].term.positions, added[b].term.positions);
      }
      w.spend(20 * (count - a) + (columns - starts[a]) * (4 + bases[a].count / 2));
    }
  }

  Workspace& w;
  const Node& node;
  const Side side_ = Side::of_additions(node);
  double* const cutoffs_;
  std::vector<SetLead> leads_;
  std::vector<int> pair_;
};

LEAPWISE_END_SIMD
