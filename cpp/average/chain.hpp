// One Markov chain over the models, which visits each as often as its weight deserves.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

#include "average/held_terms.hpp"
#include "average/sums.hpp"
#include "runtime/random.hpp"

namespace leapwise {

// The likeliest models found in earlier rounds. A chain that is at one of them may jump to any
// other, by their weights, which carries it between modes that no small steps join.
struct KnownModels {
  std::vector<WeighedModel> models;  // the likeliest first
  std::unordered_map<std::uint64_t, int> place_of_key;
  std::vector<double> cumulative;  // of their weights, as multiples of the first
  double cutoff = -infinity;       // no lighter model is worth reporting
  int capacity = 0;
};

// What a chain saw in one round.
struct Visits {
  // A round is tallied in this many parts, whose spread shows the error within a chain.
  static constexpr int parts = 4;

  std::int64_t sweeps[parts] = {};
  std::vector<double> inclusion[parts];  // the sums of each term's probability, given the others
  std::int64_t at_known = 0;             // the sweeps that ended at a known model
  double log_weight_sum = 0;
  std::vector<WeighedModel> found;  // likely models that were not known
  WeighedModel best;
  std::int64_t work = 0;
};

// What the chains of one sample share while they run.
struct Watch {
  std::function<bool()> must_end;
  std::atomic<std::int64_t> sweeps{0};  // made by all of them, as last reported
};

class Chain {
 public:
  virtual ~Chain() = default;

  virtual HeldTerms& held() = 0;
  virtual double log_weight() const = 0;

  // Goes to an allowed model.
  virtual void go_to(const Subset& model) = 0;
  // Goes to any model, as cheaply as it can. False, with no move, if the model has no weight.
  bool follow(const Subset& model);
  // Makes random moves, with no regard for their weights.
  virtual void wander();
  // Takes in terms at random, with no regard for their weights, until no more are allowed.
  virtual void fill();
  // Tries one random move. Any series of these is as likely, by the weights, as its reverse. If
  // `tilts` is not empty, each term adds its entry to the log weight of the models that hold it.
  virtual void step(std::span<const double> tilts);
  // What the tilts add for these flips.
  double tilt_of(std::span<const int> flips, std::span<const double> tilts);
  // Each sweep offers every term a change, and adds the model that it ends at to `sums`. Once the
  // watch says so, it hurries through its sweep and makes no more, unless it has made none and
  // `must_show` one.
  Visits run(std::int64_t sweeps, const KnownModels& known, Sums& sums, Watch& watch,
             bool must_show);

 protected:
  Chain(const Terms& terms, Random random, Runtime& runtime);

  // Adds each term's probability of being in to `inclusion`, by the next flush() at the latest.
  virtual void sweep(std::vector<double>& inclusion) = 0;
  virtual void flush(std::vector<double>& /*inclusion*/) {}
  // Tries `flips_`, whose reverse is exp(log_odds) times as likely to be proposed.
  virtual void attempt(double log_odds) = 0;
  // Makes these flips, which are known to lead to an allowed model.
  virtual void go_by(std::span<const int> flips) = 0;
  // Adds the model's size and coefficients.
  virtual void record(Sums& sums) = 0;
  // The work of that, for so many products of coefficients.
  static std::int64_t work_to_record(const Sums& sums, std::int64_t products) {
    constexpr int overhead = 500, per_dense = 3, per_sparse = 40;
    return overhead + products * (sums.dense.empty() ? per_sparse : per_dense);
  }

  // A move is made with this share of Metropolis's probability. With all of it, a sweep over terms
  // that make no difference would flip every one, every time.
  static constexpr double eagerness = 0.95;
  bool decide(double log_ratio);

  // Sets `flips_` to the unit and a random part of what it needs. An interaction may be worth its
  // margins when they alone are not.
  void choose_with_needs(const Subset& unit);
  // Sets `flips_` to some held units and some absent ones, usually one of each. Returns the log
  // odds.
  double choose_exchange();

  // Whether a run must end. It asks the watch only after some work, so it is cheap.
  bool is_late();

  const Terms& terms_;
  Runtime& runtime_;
  Random random_;
  std::vector<Subset> units_;  // terms that need each other move as one unit
  std::vector<int> flips_;

 private:
  void jump(const KnownModels& known);

  std::vector<int> sides_[2];  // the absent units and the held ones
  Watch* watch_ = nullptr;     // during a run
  std::int64_t next_check_ = 0, unreported_ = 0;
  bool is_late_ = false;
};

}  // namespace leapwise
