// A bound on the total weight of the models below a node of the exact sum.
//
// Group the models by the last of the open terms that they add. Those of term i have at least the
// RSS of all the terms up to i, which a triangle shows. If each term t multiplies the rest of the
// weight by at most c[t], the group weighs at most
//
//     weight of that RSS × c[i] × the product over t < i of (1 + c[t]).
//
// Rules only remove models, so the bound may ignore them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "average/least_squares.hpp"
#include "average/open_columns.hpp"
#include "average/vector_weights.hpp"

LEAPWISE_BEGIN_SIMD

class WeightBound {
 public:
  // With more open columns than this, a bound costs too much and is too loose to help.
  static constexpr int most_columns = 127;

  explicit WeightBound(const LeastSquaresSpace& space) : space_(space), weights_(space.weighing) {
    for (int t = 0; t < space.terms.count(); ++t)
      are_singles_ &= space.terms.width(t) == 1 && is_whole(t);
  }

  // In units of exp(log_unit), for a triangular node whose model has this size and count of terms.
  double of(const OpenColumns& open, int size, int count, double log_unit) {
    const Weighing& weighing = space_.weighing;
    const int r = open.count();
    const auto [per_slope, per_term, single_or_none] = prices(size, count, r);
    const double single = per_slope + per_term;

    double rss[most_columns + 1];  // with the first i open columns
    rss[r] = open.rest;
    for (int i = r - 1; i >= 0; --i) {
      const double z = open.top + i < open.bottom ? open[open.top + i][open.end] : 0;
      rss[i] = rss[i + 1] + z * z;
    }
    double before = weighing.by_size[size] + weighing.by_count[count] - log_unit;
    int groups = 0;
    const auto add_group = [&](int columns, double offset) {
      losses_[groups] = space_.loss(rss[columns]);
      offsets_[groups++] = offset * bits_per_nat;
    };
    add_group(0, before);
    for (int i = 0; i < r;) {
      if (are_singles_) {
        add_group(++i, before + single);
        before += single_or_none;
        continue;
      }
      const int t = space_.terms.of_column(open.column[open.first + i]);
      const int width = space_.terms.width(t);
      const double c =
          per_term + (is_whole(t) ? width * per_slope : std::max(width * per_slope, 0.0));
      add_group(i += width, before + c);
      before += c == single ? single_or_none : or_none(c);
    }
    for (; groups % lanes; ++groups) losses_[groups] = 1, offsets_[groups] = -infinity;
    Vec total{};
    for (int q = 0; q < groups; q += lanes)
      total += weights_(load(losses_ + q), load(offsets_ + q));
    return sum(total) * (1 + rounding);
  }

 private:
  static constexpr double rounding = 1e-6;  // far more than a weight's own

  // A free term that adds no slope is idle, but other terms may add fewer than their width.
  bool is_whole(int t) const { return !space_.term_may_depend(t) || space_.terms.is_free(t); }

  // The most that a slope and a term can add to the log weight, and or_none() of their sum.
  struct Prices {
    double per_slope, per_term, single_or_none;
  };
  const Prices& prices(int size, int count, int open) {
    auto& [key, known] = remembered_[(size * 61 + count * 6 + open) % std::size(remembered_)];
    if (const std::array wanted{size, count, open}; key != wanted) {
      key = wanted;
      known.per_slope = steepest(space_.weighing.by_size, size, open, space_.problem.max_size);
      known.per_term = steepest(space_.weighing.by_count, count, open, space_.terms.count());
      known.single_or_none = or_none(known.per_slope + known.per_term);
    }
    return known;
  }

  // The most that a table rises for each of up to `steps` places after `from`.
  static double steepest(const std::vector<double>& table, int from, int steps, int last) {
    double rise = -1e100, run = 1;
    for (int a = 1; a <= std::min(steps, last - from); ++a)
      if (const double up = table[from + a] - table[from]; up * run > rise * a) rise = up, run = a;
    return rise / run;
  }
  // log(1 + exp(c))
  static double or_none(double c) { return std::max(c, 0.0) + std::log1p(std::exp(-std::abs(c))); }

  const LeastSquaresSpace& space_;
  const VectorWeights weights_;
  bool are_singles_ = true;  // every term adds one slope
  // By a hash of the arguments of prices(). No node matches a key of zeros, as it has an open
  // column.
  std::pair<std::array<int, 3>, Prices> remembered_[256] = {};
  double losses_[most_columns + 1], offsets_[most_columns + 1];
};

LEAPWISE_END_SIMD
