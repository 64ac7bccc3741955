// The sum over all the subsets of a few free columns, at a constant cost for each. This is where an
// exact sum spends its time. See subset_steps.hpp for the method. Each lane holds a subtree of its
// own.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "average/least_squares.hpp"
#include "average/light_subsets.hpp"
#include "average/nearby_power.hpp"
#include "average/vector_weights.hpp"
#include "simd/buffer.hpp"

LEAPWISE_BEGIN_SIMD

class FreeSubsets {
 public:
  // More columns at once would save nothing, and delay a stop.
  static constexpr int most_columns = 20;

  explicit FreeSubsets(const LeastSquaresSpace& space)
      : space_(space),
        weights_(space.weighing),
        nearby_(space.weighing.power),
        light_(space.weighing),
        work_(2 * lanes * (most_columns + 1) * level_size) {}

  // `products` has a row for the response and for each of r columns, less their parts along a model
  // of this size and count of terms. Its first entry is that model's loss. Weights are in units of
  // exp(log_unit), and may overflow. Models above the log weight `cutoff` go to `likeliest`.
  // By row, `least_pivots` has its pivot in the model of all the later rows.
  void sum(const double* products, const double* least_pivots, int r, int size, int count,
           double log_unit, double cutoff) {
    spread_ = std::min(r, lane_bits);
    room_ = std::min(space_.problem.max_size - size, space_.terms.max_terms() - count);
    set_tables(r, size, count, log_unit);
    cutoff_ = std::exp(std::max(cutoff - log_unit, least_exponent));
    likeliest.clear();
    Vec *a = level(r), *g = a + level_size;
    for (int i = 0; i < packed(r + 1); ++i) a[i] = splat(products[i]);
    for (int i = 0; i <= r; ++i) row_sums_[i] = count_sums_[i] = Vec{};
    columns_ = r;
    least_pivots_ = least_pivots;
    light_row_ = std::min(r - spread_, LightSubsets::most_rows + 1);
    variance = LEAPWISE_TARGET::sum(spread(r, a, g));

    for (int i = 0; i < packed(r + 1); ++i) moments[i] = LEAPWISE_TARGET::sum(g[i]);
    for (int i = 1; i <= r; ++i) by_row[i] = LEAPWISE_TARGET::sum(row_sums_[i]);
    std::fill_n(by_count, r + 1, 0.0);
    for (int j = 0; j <= r - spread_; ++j)
      for (unsigned lane = 0; lane < 1u << spread_; ++lane)
        by_count[j + std::popcount(lane)] += count_sums_[j][lane];
  }

  double moments[packed(most_columns + 1)];  // G, whose first entry is the total weight
  double variance;                           // as in Sums
  double by_row[most_columns + 1], by_count[most_columns + 1];
  std::vector<std::pair<double, std::uint32_t>> likeliest;  // weights, and a bit for each row

 private:
  static constexpr int lane_bits = std::countr_zero(unsigned(lanes));
  static constexpr int level_size = packed(most_columns + 1);

  // Room for a matrix of the rows up to r, and then for its G.
  Vec* level(int r) { return reinterpret_cast<Vec*>(work_.data()) + 2 * r * level_size; }

  void set_tables(int r, int size, int count, double log_unit) {
    double offset[most_columns + 1] = {}, per_loss[most_columns + 1] = {};
    for (int j = 0; j <= r; ++j) {
      offset[j] = (space_.offset(size + j, count + j) - log_unit) * bits_per_nat;
      per_loss[j] = j <= room_ ? space_.weighing.variance[size + j] : 0;
    }
    for (int j = 0; j <= r - spread_; ++j)
      for (unsigned lane = 0; lane < lanes; ++lane) {
        const bool is_used = lane < 1u << spread_;
        offset_[j][lane] = is_used ? offset[j + std::popcount(lane)] : -infinity;
        per_loss_[j][lane] = is_used ? per_loss[j + std::popcount(lane)] : 0;
      }
    for (int j = 0; j + unrolled <= r - spread_; ++j) {
      Vec& highest = highest_[j] = splat(std::numeric_limits<double>::lowest());
      for (int k = 0; k <= unrolled; ++k) highest = larger(offset_[j + k], highest);
      for (int k = 0; k <= unrolled; ++k) relative_[j][k] = power_of_two(offset_[j + k] - highest);
    }
  }

  // This and the next two write the G of the rows up to r, and return the sum for the variance.
  // Here each lane makes its own choice of row r. An inverse of 0 leaves a column out.
  Vec spread(int r, const Vec* a, Vec* g) {
    const int bit = columns_ - r;
    if (bit == spread_) return branch(r, a, 0, 0, g);
    const auto holds = (lane_numbers() & 1 << bit) != 0;
    const Vec inverse = holds ? 1 / a[packed(r, r)] : Vec{};
    Vec l[most_columns];
    pivot(r, a, inverse, l, level(r - 1));
    const Vec noise = spread(r - 1, level(r - 1), g);
    extend(r, g, l, noise * inverse, g + packed(r));
    row_sums_[r] = holds ? g[0] : Vec{};
    return noise;
  }

  // `added` columns have come in, with the bits `held`, besides those that the lanes chose.
  Vec branch(int r, const Vec* a, int added, std::uint32_t held, Vec* g) {
    if (r <= unrolled) return unroll<unrolled>(r, a, added, held, g);
    if (r == light_row_ && r > LightSubsets::least_rows)
      return light_or_heavy(r, a, added, held, g);
    return heavy(r, a, added, held, g);
  }

  // Neighbours weigh much alike, so a subtree after a heavy one is not tried in single precision.
  Vec light_or_heavy(int r, const Vec* a, int added, std::uint32_t held, Vec* g) {
    if (!was_heavy_ &&
        light_.sum(r, a, least_pivots_, offset_ + added, per_loss_ + added, cutoff_)) {
      return light_.add_to(g, row_sums_, count_sums_ + added);
    }
    const Vec noise = heavy(r, a, added, held, g);
    was_heavy_ = light_.is_heavy(g[0], cutoff_);
    return noise;
  }

  Vec heavy(int r, const Vec* a, int added, std::uint32_t held, Vec* g) {
    if (r <= unrolled + 3) return branch_at<unrolled + 3>(r, a, added, held, g);
    return fork(r, a, added, held, g, [&](auto... child) { return branch(r - 1, child...); });
  }

  // The same for the rows just above a block, which are most of the rest, with loops of known
  // length.
  template <int R>
  [[gnu::noinline]] Vec branch_at(int r, const Vec* a, int added, std::uint32_t held, Vec* g) {
    if constexpr (R > unrolled + 1) {
      if (r < R) return branch_at<R - 1>(r, a, added, held, g);
      return fork(R, a, added, held, g,
                  [&](auto... child) { return branch_at<R - 1>(R - 1, child...); });
    } else {
      return fork(R, a, added, held, g, [&](auto... child) { return block<unrolled>(child...); });
    }
  }

  template <class Below>
  [[gnu::always_inline]] Vec fork(int r, const Vec* a, int added, std::uint32_t held,
                                  Vec* __restrict g, Below below) {
    if (added >= room_) return std::fill_n(g + packed(r), r + 1, Vec{}), below(a, added, held, g);
    const Vec inverse = 1 / a[packed(r, r)];
    Vec l[most_columns], *child = level(r - 1), *child_g = child + level_size;
    pivot(r, a, inverse, l, child);
    const Vec without = below(a, added, held, g);
    const Vec with = below(child, added + 1, held | 1u << r, child_g);
    extend(r, child_g, l, with * inverse, g + packed(r));
    const int entries = packed(r);
#pragma GCC unroll 36
    for (int i = 0; i < entries; ++i) g[i] += child_g[i];
    row_sums_[r] += child_g[0];
    return without + with;
  }

  template <int R>
  Vec unroll(int r, const Vec* a, int added, std::uint32_t held, Vec* g) {
    if constexpr (R > 0)
      if (r < R) return unroll<R - 1>(r, a, added, held, g);
    return block<R>(a, added, held, g);
  }

  // Three passes, so that the long chains of operations behind the weights overlap.
  template <int R>
  [[gnu::noinline]] Vec block(const Vec* a, int added, std::uint32_t held, Vec* __restrict g) {
    constexpr int models = 1 << R, entries = packed(R + 1);
    Vec tape[tape_size(R) + 1], losses[models], weights[models];
    descend<R>(a, tape, losses);
    // The first model has the greatest loss, and the last has the least.
    const Vec least_near = losses[0] * (1 - nearby_.reach());
    if (R == unrolled && weights_.logarithmic && !at_most(losses[models - 1], least_near))
      weigh_nearby(losses, added, weights);
    else if (weights_.logarithmic)
      weigh<models, true>(losses, added, weights);
    else
      weigh<models, false>(losses, added, weights);
    Vec rows[R + 1] = {}, counts[R + 1] = {}, own[packed(R + 1)];
    const Vec noise = ascend<R>(tape, losses, weights, per_loss_ + added, counts, rows, own);
#pragma GCC unroll 32
    for (int i = 0; i < entries; ++i) g[i] = own[i];
#pragma GCC unroll 8
    for (int i = 0; i <= R; ++i) row_sums_[i] += rows[i], count_sums_[added + i] += counts[i];
    if (at_most(splat(cutoff_), own[0])) note_likeliest(weights, models, held);
    return noise;
  }

  template <int Models, bool Logarithmic>
  [[gnu::noinline]] void weigh(const Vec* losses, int added, Vec* __restrict weights) const {
#pragma GCC unroll 4
    for (unsigned i = 0; i < Models; ++i)
      weights[i] = weights_.exponent<Logarithmic>(losses[i], offset_[added + bits_in[i]]);
#pragma GCC unroll 4
    for (unsigned i = 0; i < Models; ++i) weights[i] = power_of_two(weights[i]);
  }

  [[gnu::always_inline]] void weigh_nearby(const Vec* losses, int added,
                                           Vec* __restrict weights) const {
    constexpr int abreast = 8;  // enough to keep two multipliers busy
    const Vec inverse = 1 / losses[0];
    const Vec first = power_of_two(weights_.exponent<true>(losses[0], highest_[added]));
    Vec scale[unrolled + 1];
    for (int k = 0; k <= unrolled; ++k) scale[k] = first * relative_[added][k];
#pragma GCC unroll 8
    for (int from = 0; from < 1 << unrolled; from += abreast) {
      Vec t[abreast];
#pragma GCC unroll 8
      for (int i = 0; i < abreast; ++i) t[i] = 1 - losses[from + i] * inverse;
      nearby_(t);
#pragma GCC unroll 8
      for (int i = 0; i < abreast; ++i) weights[from + i] = t[i] * scale[bits_in[from + i]];
    }
  }

  [[gnu::noinline]] void note_likeliest(const Vec* weights, int models, std::uint32_t held) {
    for (int i = 0; i < models; ++i)
      for (unsigned above = at_most(splat(cutoff_), weights[i]); above; above &= above - 1) {
        const int lane = std::countr_zero(above);
        if (weights[i][lane] == 0) continue;
        std::uint32_t rows = held | i << 1;
        for (int bit = 0; bit < spread_; ++bit) rows |= (lane >> bit & 1) << (columns_ - bit);
        likeliest.emplace_back(weights[i][lane], rows);
      }
    if (std::ssize(likeliest) <= 2 * space_.n_best) return;
    std::ranges::nth_element(likeliest, likeliest.begin() + space_.n_best - 1, std::greater());
    likeliest.resize(space_.n_best);
    cutoff_ = likeliest.back().first;
  }

  const LeastSquaresSpace& space_;
  const VectorWeights weights_;
  const NearbyPower nearby_;
  LightSubsets light_;
  bool was_heavy_ = false;  // the last subtree that could have been summed in single precision
  const double* least_pivots_ = nullptr;
  Buffer<double> work_;
  // By the number of columns added.
  Vec offset_[most_columns + 1], per_loss_[most_columns + 1], count_sums_[most_columns + 1];
  // For an unrolled block: the highest of its offsets, and 2 to each of them less that.
  Vec highest_[most_columns + 1], relative_[most_columns + 1][unrolled + 1];
  Vec row_sums_[most_columns + 1];
  int columns_ = 0;
  int spread_ = 0;     // how many of them the lanes decide
  int light_row_ = 0;  // where subtrees are tried in single precision
  int room_ = 0;       // how many may come in
  double cutoff_ = 0;
};

LEAPWISE_END_SIMD
