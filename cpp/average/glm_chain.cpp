// The chain over logistic or Poisson models.
//
// A chain over the guide's models takes some steps from the present model, and one true fit decides
// whether to go where they end. The ratio of the true weights to the guide's corrects the guide
// exactly (the surrogate transitions of Liu 2001), so a poor guide costs time and not accuracy.
//
// A pilot chain first learns how to use the guide. The chains that count never change that, since
// learning as they go would bias them.
#include <algorithm>
#include <cmath>

#include "average/chain.hpp"
#include "average/glm_space.hpp"

namespace leapwise {
namespace {

// The pilot makes this many moves, or lessons, for each of the chain's units, within these limits.
// More would learn better, but it has only one thread.
constexpr int lessons_per_unit = 24, least_lessons = 100, most_lessons = 2000;
// A move's surprise is the log weight that it gains beyond what the guide expects. The pilot learns
// ever less from a term's moves after so many, and counts no surprise as larger than the second
// figure. Higher figures would learn faster and settle later.
constexpr double first_lessons = 20, most_surprise = 6;
// It sets the guide's steps so that this share of its moves is accepted. A lower aim would go
// further for each fit, and stay longer where the guide is wrong.
constexpr double aimed_acceptance = 0.5;
// The steps are at most this many for each unit. More would make successive models more nearly
// independent.
constexpr int most_steps_per_unit = 4;
// One move in so many is followed by a step without the guide. More of those would matter where the
// guide gives a likely model no weight, and each takes a fit.
constexpr int moves_per_own_step = 6;

struct Tuning {
  std::vector<double> tilts;  // by term: the log weight that the guide is short of
  double steps = 1;           // of the guide, between fits
};

class GuidedChain final : public Chain {
 public:
  GuidedChain(const GlmSpace& space, Tuning tuning, Random random, Runtime& runtime)
      : Chain(space.terms, random, runtime),
        tuning_(std::move(tuning)),
        held_(space.terms),
        fits_(space, [this](std::int64_t work) { held_.work += work; }),
        guide_(space.guide.make_chain(Random(random_.next(), 0), runtime)) {
    guide_->go_to(space.guide.seed()->terms);
  }

  HeldTerms& held() override { return held_; }
  double log_weight() const override { return model_->log_weight; }

  void go_to(const Subset& model) override { adopt(fits_(model)); }

  void wander() override {
    if (!guide_->follow(held_.terms())) return Chain::wander();
    guide_->wander();
    held_.list_flips_to(guide_->held().terms(), flips_);
    attempt(infinity);
  }

  // The guide says too little of the largest models for a chain to start among them.
  void fill() override { wander(); }

  // Runs as the pilot. Each move's surprise is shared among the tilts of the terms that it flips.
  Tuning learn(double deadline) {
    const int units = int(units_.size());
    const int moves = std::clamp(lessons_per_unit * units, least_lessons, most_lessons);
    std::vector<int> lessons(terms_.count());
    tuning_ = {std::vector<double>(terms_.count()), std::max(units, 1) * 1.0};
    for (int move = 0; units > 0 && move < moves; ++move) {
      if (runtime_.stopped() || runtime_.seconds() > deadline) break;
      const Subset before = held_.terms();
      const double surprise = move_with_guide();
      for (int t : flips_) {
        if (surprise == -infinity) break;
        const double share = std::clamp(surprise, -most_surprise, most_surprise) / flips_.size();
        const double rate = first_lessons / (first_lessons + ++lessons[t]);
        tuning_.tilts[t] += std::ranges::binary_search(before, t) ? -rate * share : rate * share;
      }
      const double excess = std::exp(std::min(surprise, 0.0)) - aimed_acceptance;
      tuning_.steps *= std::exp(excess * first_lessons / (first_lessons + move));
      tuning_.steps = std::clamp<double>(tuning_.steps, 1, most_steps_per_unit * units);
      sometimes_step();
    }
    return tuning_;
  }

 private:
  void sweep(std::vector<double>& inclusion) override {
    for (int left = int(units_.size()); left > 0 && !is_late(); left -= int(tuning_.steps))
      move_with_guide(), sometimes_step();
    for (int t : held_.terms()) inclusion[t] += 1;
  }

  void sometimes_step() {
    if (random_.below(moves_per_own_step) == 0) step({});
  }

  // Returns the surprise, and leaves the move in `flips_` whether or not it was made.
  double move_with_guide() {
    const std::int64_t work_before = guide_->held().work;
    flips_.clear();
    if (!guide_->follow(held_.terms())) return 0;
    const double before = guide_->log_weight();
    for (int i = 0; i < int(tuning_.steps); ++i) guide_->step(tuning_.tilts);
    held_.work += guide_->held().work - work_before;
    held_.list_flips_to(guide_->held().terms(), flips_);
    if (flips_.empty()) return 0;
    const double expected =
        log_weight() + guide_->log_weight() - before + tilt_of(flips_, tuning_.tilts);
    const double floor = expected + std::log1p(-random_.uniform());
    const std::shared_ptr<const GlmModel> proposed = fits_(guide_->held().terms(), floor);
    if (proposed->log_weight > floor) adopt(proposed);
    return proposed->log_weight - expected;
  }

  void attempt(double log_odds) override {
    if (!held_.obeys_rules(flips_)) return;
    const double floor = log_weight() - log_odds + std::log((1 - random_.uniform()) / eagerness);
    std::shared_ptr<const GlmModel> proposed = fits_(held_.after(flips_), floor);
    if (proposed->log_weight > floor) adopt(std::move(proposed));
  }

  void go_by(std::span<const int> flips) override { go_to(held_.after(flips)); }

  void adopt(std::shared_ptr<const GlmModel> model) {
    model_ = std::move(model);
    held_.list_flips_to(model_->fit.terms, flips_);
    for (int t : flips_) held_.toggle(t);
  }

  void record(Sums& sums) override {
    sums.by_size[model_->fit.size()] += 1;
    model_->add_to(sums, 1);
    sums.draw(0, random_.uniform(), held_.terms());
    held_.work += work_to_record(sums, std::ssize(model_->covariance));
  }

  Tuning tuning_;
  HeldTerms held_;
  GlmSpace::Fits fits_;
  const std::unique_ptr<Chain> guide_;
  std::shared_ptr<const GlmModel> model_;
};

}  // namespace

ModelSpace::ChainMaker GlmSpace::chain_maker(Random random, double deadline,
                                             Runtime& runtime) const {
  GuidedChain pilot(*this, {}, random, runtime);
  pilot.go_to(seed()->terms);
  return [this, &runtime, tuning = pilot.learn(deadline)](Random own) {
    return std::make_unique<GuidedChain>(*this, tuning, own, runtime);
  };
}

}  // namespace leapwise
