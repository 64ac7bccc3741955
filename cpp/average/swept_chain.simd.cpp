// The chain over least-squares models, which weighs all the single flips from swept columns.
#include <algorithm>
#include <bit>
#include <cmath>

#include "average/chain.hpp"
#include "average/current_model.hpp"
#include "average/vector_weights.hpp"

LEAPWISE_BEGIN_SIMD
namespace {

// A sweep makes one swap, and one more for every so many free terms in the model. More swaps would
// mix near twins faster, and slow the sweeps of other problems.
constexpr int terms_per_swap = 6;
// It tries one exchange of other terms, and one more for every so many of those.
constexpr int terms_per_exchange = 3;
// The work of weighing one vector of models.
constexpr int vector_work = 60;

class SweptChain final : public Chain {
 public:
  SweptChain(const LeastSquaresSpace& space, Random random, Runtime& runtime)
      : Chain(space.terms, random, runtime),
        space_(space),
        model_(space, runtime.target),
        swept_(model_.swept),
        weights_(space.weighing),
        is_free_(swept_.width),
        may_depend_(swept_.width),
        by_column_(swept_.width),
        draws_(swept_.width) {
    for (int j = 0; j < space.triangle.p; ++j) {
      is_free_[j] = terms_.is_free(terms_.of_column(j));
      may_depend_[j] = space.may_depend(j);
    }
    for (int u = 0; u < std::ssize(units_); ++u)
      if (!terms_.is_free(units_[u][0])) unfree_.push_back(u);
  }

  HeldTerms& held() override { return model_; }
  double log_weight() const override { return model_.log_weight(); }
  void go_to(const Subset& model) override { model_.go_to(model); }

  void step(std::span<const double> tilts) override {
    if (random_.below(units_.size() + terms_per_swap) < 2) return swap(tilts);
    Chain::step(tilts);
  }

 private:
  void sweep(std::vector<double>& inclusion) override {
    flip_free_terms();
    int free = 0;
    for (int j : swept_.columns()) free += is_free_[j] != 0;
    for (int swaps = free / terms_per_swap + (free > 0); swaps > 0; --swaps) swap({});
    if (unfree_.empty()) return;
    for (int u : unfree_) {
      const double probability = offer(units_[u]);
      for (int t : units_[u]) inclusion[t] += probability;
      choose_with_needs(units_[u]);
      if (flips_.size() > units_[u].size()) attempt(0);
    }
    for (int i = int(unfree_.size()) / terms_per_exchange; i >= 0; --i) attempt(choose_exchange());
  }

  void flush(std::vector<double>& inclusion) override {
    for (int j = 0; j < space_.triangle.p; ++j) inclusion[terms_.of_column(j)] += by_column_[j];
    std::ranges::fill(by_column_, 0.0);
  }

  // Offers a unit its flip, and returns its probability of being in, given the other terms.
  double offer(std::span<const int> unit) {
    const bool was_held = model_.holds(unit[0]);
    // In a model of the largest size, any further term would be one too many, or idle.
    if (is_late() || (!was_held && model_.size() == space_.problem.max_size)) return was_held;
    const Proposal proposal = model_.propose(unit);
    if (proposal.log_weight == -infinity) return was_held;
    const double log_ratio = proposal.log_weight - model_.log_weight();
    if (decide(log_ratio)) model_.accept(unit, proposal);
    // Whether the other model is allowed is then known only by trying it.
    if (proposal.may_be_idle) return was_held;
    return 1 / (1 + std::exp(was_held ? log_ratio : -log_ratio));
  }

  void attempt(double log_odds) override {
    if (is_late()) return;
    const Proposal proposal = model_.propose(flips_);
    if (proposal.log_weight > -infinity &&
        decide(proposal.log_weight - model_.log_weight() + log_odds))
      model_.accept(flips_, proposal);
  }

  // The lanes of absent columns whose new loss cannot be taken from the swept columns.
  unsigned untrusted(int q, Vec pivot, Vec loss, double old_loss) const {
    const Vec least = load(&may_depend_[q]) != 0
                          ? splat(model_.has_aliased() ? infinity : model_.least_pivot(true))
                          : splat(model_.least_pivot(false));
    const double least_loss = std::max(CurrentModel::least_loss_share * old_loss, space_.loss(0));
    return at_most(pivot, least) | at_most(loss, splat(least_loss));
  }
  static unsigned where(const Buffer<double>& flags, int q) {
    return at_most(splat(1.0), load(&flags[q]));
  }

  // Offers each free term its flip, in turn. A whole vector is weighed at once, and again after a
  // move within it.
  void flip_free_terms() {
    for (double& draw : draws_) draw = random_.uniform() * (1 / eagerness);
    double loss = 0;
    Vec adding{}, dropping{};
    const auto look = [&] {
      const int size = model_.size(), count = model_.count();
      const double now = model_.log_weight();
      loss = swept_.rss + space_.weighing.shift;
      adding = splat((space_.offset(size + 1, count + 1) - now) * bits_per_nat);
      dropping = splat(size > 0 ? (space_.offset(size - 1, count - 1) - now) * bits_per_nat : 0);
    };
    look();
    for (int q = 0; q < swept_.width; q += lanes)
      for (unsigned waiting = where(is_free_, q); waiting;) {
        const Vec pivot = load(&swept_.diagonal[q]), cross = load(&swept_.cross[q]);
        const Vec new_loss = loss - cross * cross / pivot;
        const auto is_held = load(&swept_.is_swept[q]) != 0;
        const unsigned held = where(swept_.is_swept, q);
        const unsigned unsure = (untrusted(q, pivot, new_loss, loss) & ~held) |
                                (model_.has_aliased() ? where(may_depend_, q) : 0) |
                                at_most(new_loss, splat(space_.loss(0)));
        constexpr double certain = 200;  // a power of two that stays finite
        const Vec ratio = power_of_two(
            smaller(weights_.exponent(new_loss, is_held ? dropping : adding), splat(certain)));
        const unsigned moves = ~at_most(smaller(ratio, splat(1.0)), load(&draws_[q]));
        const int lane = std::countr_zero(((moves | unsure) & waiting) | 1u << lanes);
        const bool is_unsure = unsure >> lane & 1;
        const std::int64_t met = waiting & (((is_unsure ? 1u : 2u) << lane) - 1);
        const Vec probability = (is_held ? splat(1.0) : ratio) / (1 + ratio);
        store(&by_column_[q],
              load(&by_column_[q]) +
                  (((Bits{} + met) >> lane_numbers() & 1) != 0 ? probability : Vec{}));
        model_.work += vector_work;
        if (lane == lanes) break;
        const int t = terms_.of_column(q + lane);
        if (is_unsure)
          by_column_[q + lane] += offer({&t, 1});
        else
          model_.flip_free(t);
        look();
        waiting &= ~0u << (lane + 1);
      }
  }

  // Takes a random free term out, and draws the one that takes its place from all, by their
  // weights. Where columns are aliased, only those that are in no dependency take part.
  void swap(std::span<const double> tilts) {
    const auto takes_part = [&](int j) {
      return is_free_[j] != 0 && !(model_.has_aliased() && space_.may_depend(j));
    };
    if (model_.size() == 0) return;
    const int place = int(random_.below(model_.size())), going = swept_.columns()[place];
    if (!takes_part(going)) return;
    const double* row = swept_.row(place);
    const double inverse = 1 / swept_.diagonal[going], slope = swept_.cross[going] * inverse;
    const double loss = swept_.rss + space_.weighing.shift - swept_.cross[going] * slope;
    const double now = model_.log_weight();
    const Vec offset = splat((space_.offset(model_.size(), model_.count()) - now) * bits_per_nat);
    int pair[2] = {terms_.of_column(going), 0};
    Buffer<double>& exponents = draws_;
    Vec highest{};  // that of staying is 0
    for (int q = 0; q < swept_.width; q += lanes) {
      const Vec x = load(row + q), cross = load(&swept_.cross[q]) - x * slope;
      const Vec pivot = load(&swept_.diagonal[q]) - x * x * inverse;
      const Vec new_loss = loss - cross * cross / pivot;
      const auto is_open = load(&is_free_[q]) > load(&swept_.is_swept[q]);
      store(&exponents[q], is_open ? weights_.exponent(new_loss, offset) : splat(-infinity));
      unsigned unsure = untrusted(q, pivot, new_loss, loss);
      for (unsure &= where(is_free_, q) & ~where(swept_.is_swept, q); unsure;
           unsure &= unsure - 1) {
        if (is_late()) return;
        const int j = q + std::countr_zero(unsure);
        pair[1] = terms_.of_column(j);
        const Proposal proposal = takes_part(j) ? model_.propose(pair) : Proposal{};
        const bool is_open_to_it = !proposal.may_be_idle || model_.has_aliased();
        exponents[j] = is_open_to_it ? (proposal.log_weight - now) * bits_per_nat : -infinity;
      }
      for (int j = q; !tilts.empty() && j < std::min(q + lanes, space_.triangle.p); ++j)
        exponents[j] += (tilts[terms_.of_column(j)] - tilts[pair[0]]) * bits_per_nat;
      highest = larger(load(&exponents[q]), highest);
    }
    const double top = largest(highest);
    Vec total{};
    for (int q = 0; q < swept_.width; q += lanes) {
      store(&exponents[q], power_of_two(load(&exponents[q]) - top));
      total += load(&exponents[q]);
    }
    model_.work += swept_.width / lanes * vector_work;
    double draw = random_.uniform() * (sum(total) + std::exp2(-top));
    if (draw >= sum(total)) return;
    for (int j = 0; j < space_.triangle.p; ++j)
      if ((draw -= exponents[j]) < 0) {
        pair[1] = terms_.of_column(j);
        return go_by(pair);
      }
  }

  void go_by(std::span<const int> flips) override {
    Proposal proposal = model_.propose(flips);
    proposal.may_be_idle = false;
    if (proposal.log_weight > -infinity) model_.accept(flips, proposal);
  }

  void record(Sums& sums) override {
    const int k = model_.size(), p = space_.triangle.p;
    const double variance = space_.loss(swept_.rss) * space_.weighing.variance[k];
    sums.variance += variance;
    sums.by_size[k] += 1;
    listed_ = swept_.columns();
    for (int j : space_.centred())
      if (swept_.place(j) < 0) listed_.push_back(j);
    u_.resize(listed_.size());
    sums.product(p, p) += 1;
    for (int a = 0; a < std::ssize(listed_); ++a) {
      const int j = listed_[a];
      sums.product(p, j) += u_[a] = space_.centre()[j] - (a < k ? swept_.cross[j] : 0);
      for (int b = 0; b <= a; ++b)
        sums.product(j, listed_[b]) +=
            u_[a] * u_[b] - (a < k ? variance * swept_.row(a)[listed_[b]] : 0);
    }
    model_.work += work_to_record(sums, k * k);
  }

  const LeastSquaresSpace& space_;
  CurrentModel model_;
  const SweptColumns& swept_;
  const VectorWeights weights_;
  std::vector<int> unfree_;                                  // the units that are not free terms
  Buffer<double> is_free_, may_depend_, by_column_, draws_;  // by column
  std::vector<int> listed_;
  std::vector<double> u_;
};

}  // namespace

std::unique_ptr<Chain> swept_chain(const LeastSquaresSpace& space, Random random,
                                   Runtime& runtime) {
  return std::make_unique<SweptChain>(space, random, runtime);
}

LEAPWISE_END_SIMD
