// One task of an exact sum over logistic or Poisson models.
//
// No model below a node has a lower deviance than the one that holds all its open terms. That model
// is itself to be summed, and it bounds every node on the way to it, so a bound costs no extra fit.
#include <algorithm>
#include <cmath>

#include "average/glm_space.hpp"
#include "average/held_terms.hpp"
#include "average/walk.hpp"

namespace leapwise {
namespace {

// With more open terms than this, a bound costs too much and is too loose to help.
constexpr int most_open = 64;
// The work of a node without its fits, for each term.
constexpr int term_work = 40;
// A model whose log weight is this far below the seed's adds no coefficients to the sums. No sum
// gets through enough of those to move its last digit.
constexpr double negligible = 70;
constexpr double rounding = 1e-6;  // far more than that of a bound's logarithm

class GlmWalk final : public SumWalk {
 public:
  GlmWalk(const GlmSpace& space, const std::vector<int>& order, const Pass& pass, Runtime& runtime)
      : SumWalk(space, order, pass, runtime),
        space_(space),
        fits_(space, [this](std::int64_t work) { meter.spend(work); }),
        floor_(space.seed() ? space.seed()->log_weight - negligible : -infinity),
        best_from_(space.problem.max_size + 2, -infinity) {
    for (int size = space.problem.max_size; size >= 0; --size)
      best_from_[size] = std::max(best_from_[size + 1], space.weighing.by_size[size]);
  }

 private:
  void visit_piece() override { visit(0, nullptr); }

  // Each turn sums the models that hold the first open term, and goes on without it. The terms
  // before `place` in the order are decided, and `above` holds every model here, if it is given.
  void visit(int place, std::shared_ptr<const GlmModel> above) {
    Subset held = decisions_.forced();
    std::ranges::sort(held);
    const int size = size_of(held);
    if (size > space_.problem.max_size) return;
    for (;; decisions_.exclude(order_[place])) {
      if (is_spent()) return leave_the_rest();
      while (place < terms_.count() && !is_open(order_[place])) ++place;
      // In a model of the largest size, any further term would be one too many, or idle.
      if (place == terms_.count() || size == space_.problem.max_size)
        return add(above && above->fit.terms == held ? *above : *fits_(held, floor_));
      if (skip(held, size, place, above)) return;
      const int before = decisions_.length();
      if (decisions_.include(order_[place])) visit(place + 1, above);
      decisions_.undo_to(before);
    }
  }

  // The size of their model, or more than max_size if every model that holds them has an idle term.
  int size_of(const Subset& held) {
    meter.spend(term_work * (std::ssize(held) + 4));
    if (std::ranges::none_of(held, [&](int t) { return space_.term_may_depend(t); })) {
      int size = 0;
      for (int t : held) size += terms_.width(t);
      return size;
    }
    meter.spend(std::int64_t(fits_.ranks().work(held)));
    const Fit fit = fits_.ranks().fit(held);
    return fits_.ranks().has_idle_term(fit, true) ? space_.problem.max_size + 1 : fit.size();
  }

  // Whether the node is light enough to skip, in which case its bound is added to the sums. It may
  // replace `above` by the model of all the terms that are held or open.
  bool skip(const Subset& held, int size, int place, std::shared_ptr<const GlmModel>& above) {
    if (pass_.threshold == -infinity || terms_.count() - decisions_.length() > most_open)
      return false;
    Subset all = held;
    widths_.clear();
    int largest = size;
    for (int t : std::span(order_).subspan(place)) {
      if (!is_open(t)) continue;
      all.push_back(t);
      largest += terms_.width(t);
      widths_.push_back(space_.term_may_depend(t) ? terms_.is_free(t) : terms_.width(t));
    }
    meter.spend(term_work * std::ssize(all));
    const double of_sizes = log_sum_of_offsets(size, int(held.size())) + rounding;
    const auto skips = [&] {
      const double least = above ? std::max(above->fit.loss - above->fit.error, 0.0) : 0;
      const double bound = of_sizes + space_.weighing.of_loss(least);
      if (!(bound < pass_.threshold)) return false;
      sums_.skipped += std::exp(bound - sums_.log_unit);
      sums_.heaviest_skipped = std::max(sums_.heaviest_skipped, bound);
      return has_advanced_ = true;
    };
    if (skips()) return true;
    if (above && above->fit.terms.size() == all.size()) return false;
    // A model that is too large to be summed is not worth its fit for a few single additions.
    if (largest > space_.problem.max_size && size + 1 == space_.problem.max_size &&
        space_.fit_work(largest) > std::ssize(widths_) * space_.fit_work(size + 1) / 2)
      return false;
    std::ranges::sort(all);
    above = fits_(all, floor_, true);
    return skips();
  }

  // A bound on the total weight of the models below a node, if their deviances were 0. Any j open
  // terms add at least the j least of `widths_` to the size. Rules only remove models.
  double log_sum_of_offsets(int size, int count) {
    std::ranges::sort(widths_);
    const int open = int(widths_.size());
    double highest = -infinity, total = 0, ways = 1;
    for (int j = 0; j <= open && size <= space_.problem.max_size && count + j <= terms_.max_terms();
         ++j) {
      const double offset =
          best_from_[std::max(size, space_.problem.min_size)] + space_.weighing.by_count[count + j];
      if (offset > highest) total *= std::exp(std::exchange(highest, offset) - offset);
      total += ways * std::exp(offset - highest);
      ways *= double(open - j) / (j + 1);
      if (j < open) size += widths_[j];
    }
    return highest + std::log(total);
  }

  void add(const GlmModel& model) {
    has_advanced_ = true;
    if (model.log_weight == -infinity) return;
    const Subset& held = model.fit.terms;
    const double weight = weight_of(model.log_weight);
    sums_.total += weight;
    for (int t : held) sums_.by_term[t] += weight;
    sums_.by_size[model.fit.size()] += weight;
    if (model.log_weight > floor_) model.add_to(sums_, weight);
    sums_.draw(model.log_weight, Random(key_of(held), 0).uniform(), held);
    if (model.log_weight >= cutoff_) note(model.log_weight, held);
  }

  const GlmSpace& space_;
  GlmSpace::Fits fits_;
  const double floor_;
  std::vector<double> best_from_;  // the highest of Weighing::by_size from each size on
  std::vector<int> widths_;
};

}  // namespace

std::optional<SumOutcome> GlmSpace::sum(const std::vector<int>& order, const Pass& pass,
                                        const SumTask& task, double deadline,
                                        Runtime& runtime) const {
  return GlmWalk(*this, order, pass, runtime).run(task, deadline);
}

}  // namespace leapwise
