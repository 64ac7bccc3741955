// The dual bound by term, which docs/algorithm.md derives. D has a block for each term, and each
// term has a basis in which its block is the identity. H is then called K, and M = I - K.
//
// For any point v, with z = beta + M v, dropping a set of terms costs at least the sum of their
// weights |z_t|², less v'Mv.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

#include "exact/tree/diagonal.hpp"
#include "exact/tree/term_blocks.hpp"

LEAPWISE_BEGIN_SIMD

// D, which a node shares with its descendants until one of them tightens it.
struct TermDiagonal {
  TermBasis* of_term;  // each has the triangle's columns in place of positions
  std::int64_t tightened_at;
};

class TermDual {
 public:
  // `takers` are the candidates, each with only the positions that no dependency holds. `costs`
  // are their drop costs. The state is the node's own, and is improved in place.
  TermDual(Workspace& workspace, Node& bounded, TermState& given, CandidateTerms takers,
           const double* costs)
      : w(workspace), node(bounded), state(given), takers_(takers), costs_(costs) {}

  // Whether D leaves out so much that it should be made afresh.
  bool lacks_columns() const {
    return std::ranges::any_of(takers_, [&](const CandidateTerm& each) {
      return each.most() == 1 && state.diagonal->of_term[each.term].count == 0;
    });
  }

  // Makes a first D from the terms' own blocks of H.
  void start() {
    TermBasis* bases = w.arena.take<TermBasis>(count);
    for (int t = 0; t < count; ++t) {
      const std::span<const int> positions = takers_[t].positions;
      Block block(w, side_, positions, true);
      block.eliminate([&](int i, double pivot) {
        return pivot > tuning::floors_in_basis_pivot * node.drop.h_floor[positions[i]];
      });
      bases[t] = block.basis(w.arena);
    }
    std::fill_n(state.v, w.triangle.p, 0.0);
    shrink(bases, nullptr, tuning::first_sweeps);
  }

  // Takes the point from the state. The other methods need this first.
  void begin() {
    bases_ = w.arena.take<TermBasis>(count);
    starts_ = w.arena.take<int>(count + 1);
    int* positions = w.arena.take<int>(node.m);
    slots = starts_[0] = 0;
    for (int t = 0; t < count; ++t) {
      const TermBasis& stored = state.diagonal->of_term[takers_[t].term];
      int found = 0;
      for (int j : takers_[t].positions)
        if (found < stored.count && node.column[j] == stored.positions[found])
          positions[slots + found++] = j;
      bases_[t] = {found == stored.count ? found : 0, positions + slots, stored.rows};
      starts_[t + 1] = slots += bases_[t].count;
    }
    positions_ = positions;
    for (double** by_slot : {&beta, &v, &z, &step, &product}) *by_slot = w.arena.take(slots);
    for (double** by_term : {&own, &widths, &prices, &lengths, &kept, &weights})
      std::fill_n(*by_term = w.arena.take(padded(count)), padded(count), 0.0);
    std::fill_n(u = w.arena.take(node.width), node.width, 0.0);
    image = w.arena.take(node.width);
    std::fill_n(own, padded(count), 1.0);
    for (int s = 0; s < slots; ++s) v[s] = state.v[node.column[positions[s]]];
    for (int t = 0; t < count; ++t) {
      bases_[t].apply(node.drop.beta, beta + starts_[t]);
      // The block of K is taken for the multiple of the identity that gives the drop cost.
      const double k = squares_of(beta, t) / (costs_[t] + tiny);
      own[t] = std::clamp(1 - k, least_own, most_own);
      widths[t] = takers_[t].most();
    }
    multiply(v, z);
    for (int s = 0; s < slots; ++s) z[s] += beta[s];
    evaluate();
  }

  // Moves v as DualBound::improve() does, towards a model of so many terms and columns. A term's
  // level is a mixture of a price for each term and one for each column.
  void improve(int terms, int columns) {
    for (int t = 0; t < count; ++t) {
      for (int s = starts_[t]; s < starts_[t + 1]; ++s) step[s] = z[s] - own[t] * v[s];
      prices[t] = bases_[t].count ? price_of(widths[t]) : 0;
      lengths[t] = squares_of(step, t) / (prices[t] + tiny);
    }
    for (int q = 0; q < count; q += lanes) store(lengths + q, root(load(lengths + q)));
    find_level(terms, price_of(std::max(double(columns) / terms, 1.0)));
    double kept_columns = 0, expected = 0, kept_terms = 0, squares = 0;
    for (int t = 0; t < count; ++t) {
      const double share = 1 - kept[t], scale = share / (1 - share * own[t]);
      for (int s = starts_[t]; s < starts_[t + 1]; ++s) step[s] = scale * step[s] - v[s];
      const double own_squares = squares_of(step, t);
      squares += own_squares;
      expected += own[t] * own_squares;
      if (bases_[t].count) kept_columns += kept[t] * widths[t], kept_terms += kept[t];
    }
    const double surplus = kept_columns / columns - kept_terms / terms;
    const double most_share = std::min(tuning::most_column_share + double(terms) / count, 1.0);
    state.column_share =
        std::clamp(state.column_share + tuning::column_share_rate * surplus, 0.0, most_share);
    multiply(step, product);
    const double curvature = dot(step, product, slots);
    const double rate = 1 / std::max({double(tuning::damping), curvature / (expected + tiny),
                                      (squares - curvature) / (squares - expected + tiny)});
    add_multiple(v, rate, step, slots);
    add_multiple(z, rate, product, slots);
    evaluate();
  }

  // Leaves the point and the weights to the node's descendants.
  void keep() {
    if (!std::isfinite(offset + std::accumulate(weights, weights + count, 0.0))) {
      std::fill_n(v, slots, 0.0);  // the steps have run away, and any point is valid
      std::copy_n(beta, slots, z);
      evaluate();
    }
    for (int s = 0; s < slots; ++s)
      state.v[node.column[positions_[s]]] = std::abs(v[s]) > tiny ? v[s] : 0;
    std::fill_n(state.weights, w.terms.count(), 0.0);
    double total = node.drop.rss - offset;
    for (int t = 0; t < count; ++t) {
      total += weights[t];
      state.weights[takers_[t].term] = weights[t] / node.drop.slack;
    }
    // The weights that a model keeps are taken from this again, which cancels digits.
    const double rounding = (count + tuning::shift_units) * std::numeric_limits<double>::epsilon();
    state.ceiling = (total - rounding * (std::abs(total) + std::abs(offset))) / node.drop.slack;
  }

  // Shrinks D, most at the terms near their level. The point must then be taken afresh.
  void tighten(int sweeps) {
    float* importance = w.arena.take<float>(slots);
    for (int t = 0; t < count; ++t) {
      const double ratio = weights[t] / (state.level * state.level * price_of(widths[t]));
      std::fill(importance + starts_[t], importance + starts_[t + 1],
                float(tuning::least_term_importance + std::min(ratio, 1 / (ratio + tiny))));
    }
    shrink(bases_, importance, sweeps);
  }

 private:
  // These only keep divisors above zero.
  static constexpr double least_own = 1e-4, most_own = 0.99, tiny = 1e-100;

  double price_of(double width) const { return 1 + state.column_share * (width - 1); }

  double squares_of(const double* by_slot, int t) const {
    double total = 0;
    for (int s = starts_[t]; s < starts_[t + 1]; ++s) total += by_slot[s] * by_slot[s];
    return total;
  }

  // out = M x
  void multiply(const double* x, double* out) {
    const LazyMatrix& H = node.drop.H;
    const int width = node.width;
    int* rows = w.dual_rows;
    int used = 0;
    for (int t = 0; t < count; ++t) bases_[t].apply_transposed(x + starts_[t], u);
    for (int s = 0; s < slots; ++s) {
      rows[used] = positions_[s];
      used += u[positions_[s]] != 0;
    }
    combine_rows(
        used, 0, width, [=, u = u](int i) { return u[rows[i]]; },
        [=, base = H.base](int i) { return base + std::size_t(rows[i]) * width; },
        [image = image](int q, Vec total) { store(image + q, total); });
    for (int k = 0; k < H.count; ++k) {
      const double* l = H.pending + std::size_t(k) * width;
      add_multiple(image, -H.scales[k] * dot(l, u, width), l, width);
    }
    for (int t = 0; t < count; ++t) bases_[t].apply(image, out + starts_[t]);
    for (int s = 0; s < slots; ++s) out[s] = x[s] - out[s];
    w.work += std::int64_t(used + 2 * H.count) * width / 2 + 40 * slots;
  }

  void evaluate() {
    for (int t = 0; t < count; ++t) weights[t] = squares_of(z, t) * (1 - tuning::term_margin);
    offset = 0;
    for (int s = 0; s < slots; ++s) offset += v[s] * (z[s] - beta[s] + tuning::term_margin * v[s]);
  }

  // Sets the level at which the shares of the terms that are kept cost about as much as so many
  // terms of the typical price.
  void find_level(int terms, double typical_price) {
    double inverse = 1 / state.level;
    for (int i = 0;; ++i) {
      Vec total{}, change{};
      for (int q = 0; q < count; q += lanes) {
        const Vec rate = load(lengths + q) * inverse / load(own + q);
        const Vec share = 1 - 1 / load(own + q) + rate;
        const Vec clamped = smaller(larger(share, Vec{}), splat(1.0));
        store(kept + q, clamped);
        total += load(prices + q) * clamped;
        change += share == clamped ? load(prices + q) * rate : Vec{};
      }
      const double unspent = terms * typical_price - sum(total);
      if (std::abs(unspent) < tuning::term_level_tolerance * typical_price ||
          i == tuning::level_iterations)
        break;
      inverse *= 1 + std::clamp<double>(unspent / (sum(change) + 0.5 * typical_price),
                                        -tuning::most_level_fall, tuning::most_level_rise);
    }
    state.level = std::clamp(1 / inverse, 1e-14, 1e3);
  }

  // Finds a diagonal above K in these bases, and takes it into them. Without `importance` the
  // identity need not be above K.
  void shrink(const TermBasis* bases, const float* importance, int sweeps) {
    TermBasis* of_term = w.arena.take<TermBasis>(w.terms.count());
    std::fill_n(of_term, w.terms.count(), TermBasis{});
    int m = 0;
    for (int t = 0; t < count; ++t) {
      const int k = bases[t].count;
      of_term[takers_[t].term] = {k, w.arena.take<int>(k), w.arena.take(k * k)};
      m += k;
    }
    state.diagonal = new (w.arena.take<TermDiagonal>(1)) TermDiagonal{of_term, w.nodes};

    const Arena::Mark mark = w.arena.mark();
    const double* K = change_bases(w, side_, {bases, bases + count}, m);
    Diagonal diagonal(w.arena, m);
    std::fill_n(diagonal.K, m * diagonal.stride, 0.0f);
    for (int i = 0; i < m; ++i)
      for (int j = i; j < m; ++j)
        diagonal.K[i * diagonal.stride + j] = diagonal.K[j * diagonal.stride + i] =
            float(K[std::size_t(i) * padded(m) + j]);
    float* weight = w.arena.take<float>(m);
    for (int i = 0; i < m; ++i) {
      weight[i] = importance ? importance[i] : 1;
      diagonal.d[i] = importance ? 1 : diagonal.surely_above(i);
    }
    const bool is_found = diagonal.shrink(weight, sweeps);
    for (int t = 0, slot = 0; t < count; ++t) {
      TermBasis& made = of_term[takers_[t].term];
      if (!is_found && !importance) made.count = 0;
      for (int i = 0; i < made.count; ++i, ++slot) {
        const double root_d = is_found ? std::sqrt(diagonal.with_margin(slot)) : 1;
        made.positions[i] = node.column[bases[t].positions[i]];
        state.v[made.positions[i]] *= root_d;
        for (int j = 0; j <= i; ++j) made.rows[i * made.count + j] = bases[t].at(i, j) / root_d;
      }
    }
    w.arena.release(mark);
    w.spend(Diagonal::work_of(m, sweeps));
  }

  Workspace& w;
  Node& node;
  TermState& state;
  const CandidateTerms takers_;
  const double* const costs_;
  const Side side_ = Side::of_deletions(node);
  const int count = static_cast<int>(takers_.size());

  // The columns that take part are numbered as slots, term by term.
  int slots = 0;
  TermBasis* bases_ = nullptr;
  int *starts_ = nullptr, *positions_ = nullptr;
  double *beta = nullptr, *v = nullptr, *z = nullptr, *step = nullptr, *product = nullptr;
  // By term: the size of its block of M, its columns, its price, the length of its z without its
  // own part, the share of it that is kept, and its weight.
  double *own = nullptr, *widths = nullptr, *prices = nullptr, *lengths = nullptr, *kept = nullptr,
         *weights = nullptr;
  double *u = nullptr, *image = nullptr;  // by position: W'x, and H times that
  double offset = 0;                      // v'Mv
};

LEAPWISE_END_SIMD
