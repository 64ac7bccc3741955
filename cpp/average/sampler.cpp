#include "average/sampler.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "average/chain.hpp"
#include "average/gram_rows.hpp"
#include "search/explorer.hpp"

namespace leapwise {
namespace {

// More chains would estimate the error better and use more threads, but each must first settle.
constexpr int chain_count = 32;
// One chain in so many starts among the largest models, up to this many columns. Where those nearly
// fit all the rows they can be likely, though every model on the way to them is not.
constexpr int chains_per_full_start = 4, most_for_full_start = 128;
// A space may tune its chains for one part in so many of the time limit.
constexpr int tuning_parts = 4;
// Each chain settles in so many rounds of so many sweeps, which are not counted, and then makes at
// least `least_sweeps`. More would guard better against a poor start, and slow easy problems.
constexpr int settling_rounds = 2;
constexpr std::int64_t settling_sweeps = 16, least_sweeps = 128;
// A later round has at least this many sweeps, and at most this multiple of all those before it.
constexpr double shortest_round = 16, most_growth = 2;
// The tolerance is for this many standard errors.
constexpr double errors_in_tolerance = 3;
// A round aims this far beyond the sweeps that seem to be needed, so that few rounds fall just
// short.
constexpr double overshoot = 1.1;
// No round takes longer than this, in seconds of one thread, so that progress shows.
constexpr double longest_round = 4;
// The models that chains jump among. More would be met more often, and cost more between rounds.
constexpr int least_known = 1000;
// A chain starts again from the best model if its own best stays this far below the mean log weight
// of another chain. Less could throw away a mode that matters.
constexpr double hopeless_gap = 20;
// Chains disagree on a term if they vary this many times more than their own parts imply, and by a
// standard error of more than this. Lower figures would raise false alarms.
constexpr double disagreement_ratio = 8, least_disagreement = 0.002;

// One chain's sums over the rounds that count.
struct Tally {
  Sums sums;
  double sweeps = 0, parts = 0;
  std::vector<double> inclusion, squares;  // the second sums (a part's sum)² / its sweeps
  double at_known = 0, known_weight = 0;   // the second sums the known models' weight over sweeps
};

class Sampler {
 public:
  Sampler(const ModelSpace& space, const Sampling& sampling, const Budget& budget, Runtime& runtime)
      : space_(space),
        sampling_(sampling),
        budget_(budget),
        runtime_(runtime),
        make_chain_(space.chain_maker(Random(sampling.seed, chain_count),
                                      budget.share(runtime.seconds(), tuning_parts).time_limit,
                                      runtime)),
        chains_(chain_count),
        visits_(chain_count),
        unit_(space.seed()->log_weight) {
    watch_.must_end = [this] { return is_cut_short(); };
    known_.capacity = std::max(space.n_best, least_known);
    learn({*space.seed()});
  }

  Sample run() {
    for (int round = 0; round < settling_rounds && (round == 0 || !is_cut_short()); ++round) {
      forget();
      run_round(settling_sweeps);
      restart_hopeless_chains();
    }
    // What the chains saw while settling is shown only if nothing else is.
    const std::vector<Tally> unsettled = std::move(tallies_);
    forget();
    Sample sample;
    for (std::int64_t sweeps = least_sweeps, done = 0; !is_cut_short();) {
      const double start = runtime_.seconds(), work_before = work_;
      run_round(sweeps);
      done += sweeps;
      sample = estimate(tallies_);
      const double worst =
          sample.error.empty() ? 0 : errors_in_tolerance * std::ranges::max(sample.error);
      sample.finished = worst <= sampling_.tolerance && sample.disagreeing.empty() &&
                        (sampling_.tolerance > 0 || space_.terms.count() == 0);
      const double seconds_each = (work_ - work_before) / work_per_second / sweeps;
      if (sample.finished || work_ >= sampling_.most_seconds * work_per_second) break;

      // The error falls as the root of the number of sweeps.
      const double ratio = worst > 0 ? worst / sampling_.tolerance : infinity;
      const double more = done * (ratio > 1 ? overshoot * ratio * ratio - 1 : 1);
      const double now = runtime_.seconds(), needed = more * (now - start) / sweeps;
      runtime_.progress.total = 100;
      runtime_.progress.done = std::int64_t(100 * done / (done + more));
      runtime_.progress.finish_at = std::min(now + needed, budget_.time_limit);
      if (budget_.is_too_slow(now, needed)) {
        sample.seconds_needed = needed;
        break;
      }
      const double most = std::min(most_growth * done, longest_round / seconds_each);
      const double next = std::max(std::min(more, most), shortest_round);
      sweeps = Visits::parts * std::int64_t(next / Visits::parts);
    }
    const bool has_counted = std::ranges::any_of(tallies_, &Tally::sweeps);
    if (!has_counted) {
      sample = estimate(unsettled);
      std::ranges::fill(sample.error, infinity);
    }
    if (refusal_ > 0) sample.seconds_needed = refusal_;
    gather(has_counted ? tallies_ : unsettled, sample);
    return sample;
  }

 private:
  // Also gives up where even the fewest sweeps that a sample may have would take too long.
  bool is_cut_short() {
    const double now = runtime_.seconds(), done = double(watch_.sweeps) + runtime_.threads;
    const double least = chain_count * (settling_rounds * settling_sweeps + least_sweeps);
    if (const double needed = (now - start_) * (least / done - 1);
        budget_.is_too_slow(now - start_, needed))
      refusal_ = needed;
    return refusal_ > 0 || runtime_.stopped() || now > budget_.time_limit;
  }

  void forget() {
    const std::vector<double> zeros(space_.terms.count());
    tallies_.assign(chain_count, {Sums::none(space_, 0), 0, 0, zeros, zeros});
  }

  void run_round(std::int64_t sweeps) {
    std::atomic<int> next{0};
    const bool is_short = work_ > 0 && work_each_ * sweeps < work_before_sharing;
    runtime_.parallel(is_short ? 1 : std::min(runtime_.threads, chain_count), [&](int) {
      for (int c; (c = next++) < chain_count;) {
        visits_[c] = {};
        // Whatever the limit, the first chain has something to show.
        const bool is_first = c == 0 && !chains_[c];
        if (!is_first && is_cut_short()) continue;
        if (!chains_[c]) start_chain(c);
        visits_[c] = chains_[c]->run(sweeps, known_, tallies_[c].sums, watch_, is_first);
      }
    });
    const double known_weight =
        known_.cumulative.back() * std::exp(known_.models[0].log_weight - unit_);
    const double work_before = work_;
    std::vector<WeighedModel> found;
    for (int c = 0; c < chain_count; ++c) {
      Visits& visits = visits_[c];
      Tally& tally = tallies_[c];
      for (int part = 0; part < Visits::parts; ++part) {
        const double count = double(visits.sweeps[part]);
        if (count == 0) continue;
        tally.sweeps += count;
        tally.parts += 1;
        tally.known_weight += count * known_weight;
        for (int t = 0; t < space_.terms.count(); ++t) {
          tally.inclusion[t] += visits.inclusion[part][t];
          tally.squares[t] += visits.inclusion[part][t] * visits.inclusion[part][t] / count;
        }
      }
      tally.at_known += double(visits.at_known);
      work_ += double(visits.work);
      std::ranges::move(visits.found, std::back_inserter(found));
    }
    work_each_ = (work_ - work_before) / sweeps;
    learn(std::move(found));
  }

  void start_chain(int c) {
    chains_[c] = make_chain_(Random(sampling_.seed, c));
    chains_[c]->go_to(space_.seed()->terms);
    if (c % chains_per_full_start == 1 && space_.triangle.p <= most_for_full_start)
      chains_[c]->fill();
    else if (c > 0)
      chains_[c]->wander();
  }

  // Each chain's own best is known too, however light, so that a chain at a poor mode can leave it.
  void learn(std::vector<WeighedModel> found) {
    std::vector<WeighedModel> models = std::exchange(known_.models, {});
    std::ranges::move(found, std::back_inserter(models));
    std::ranges::stable_sort(models, std::greater(), &WeighedModel::log_weight);
    known_.place_of_key.clear();
    known_.cumulative.clear();
    const auto admit = [&](WeighedModel model) {
      if (!known_.place_of_key.emplace(key_of(model.terms), known_.models.size()).second) return;
      const double log_weight = known_.models.emplace_back(std::move(model)).log_weight;
      const double before = known_.cumulative.empty() ? 0 : known_.cumulative.back();
      known_.cumulative.push_back(before + std::exp(log_weight - known_.models[0].log_weight));
    };
    for (WeighedModel& model : models)
      if (std::ssize(known_.models) < known_.capacity) admit(std::move(model));
    if (std::ssize(known_.models) == known_.capacity)
      known_.cutoff = known_.models.back().log_weight;
    for (const Visits& visits : visits_)
      if (visits.best.log_weight > -infinity) admit(visits.best);

    const double best = known_.models[0].log_weight;
    for (Tally& tally : tallies_) tally.known_weight *= std::exp(unit_ - best);
    unit_ = best;
  }

  void restart_hopeless_chains() {
    double typical = -infinity;
    for (const Visits& visits : visits_)
      if (const auto sweeps = std::reduce(visits.sweeps, visits.sweeps + Visits::parts))
        typical = std::max(typical, visits.log_weight_sum / double(sweeps));
    for (int c = 0; c < chain_count && !is_cut_short(); ++c)
      if (visits_[c].best.log_weight < typical - hopeless_gap)
        chains_[c]->go_to(known_.models[0].terms);
  }

  // The analysis of variance of the parts, between chains and within them.
  Sample estimate(const std::vector<Tally>& tallies) const {
    double sweeps = 0, chains = 0, parts = 0;
    for (const Tally& tally : tallies)
      sweeps += tally.sweeps, chains += tally.sweeps > 0, parts += tally.parts;
    Sample sample;
    for (int t = 0; t < space_.terms.count(); ++t) {
      double mean = 0, between = 0, within = 0;
      for (const Tally& tally : tallies) mean += tally.inclusion[t];
      mean /= std::max(sweeps, 1.0);
      for (const Tally& tally : tallies) {
        if (tally.sweeps == 0) continue;
        const double own = tally.inclusion[t] / tally.sweeps;
        between += tally.sweeps * (own - mean) * (own - mean);
        within += tally.squares[t] - tally.inclusion[t] * own;
      }
      const double error = chains > 1 ? std::sqrt(between / (chains - 1) / sweeps) : infinity;
      sample.inclusion.push_back(std::min(mean, 1.0));
      sample.error.push_back(error);
      if (chains > 1 && error > least_disagreement &&
          between * (parts - chains) > disagreement_ratio * within * (chains - 1))
        sample.disagreeing.push_back(t);
    }
    return sample;
  }

  // The share of the sweeps that end at known models is their share of the whole weight.
  void gather(const std::vector<Tally>& tallies, Sample& sample) const {
    Sums& sums = sample.sums = Sums::none(space_, 0);
    double at_known = 0, known_weight = 0, squares = 0, chains = 0;
    for (const Tally& tally : tallies) {
      sums.add(tally.sums, space_.n_best);
      at_known += tally.at_known, known_weight += tally.known_weight, chains += tally.sweeps > 0;
    }
    for (const Tally& tally : tallies)
      squares += std::pow(tally.at_known - tally.known_weight * at_known / known_weight, 2);
    // It cannot be less than the weight of the models that were seen.
    const double whole = std::max(known_weight / at_known, known_.cumulative.back());
    sums.log_unit = at_known > 0 ? unit_ + std::log(whole / sums.total) : NAN;
    sample.total_error = chains > 1 ? std::sqrt(squares * chains / (chains - 1)) / at_known : NAN;
    sums.likeliest = known_.models;
    keep_likeliest(sums.likeliest, space_.n_best);
  }

  const ModelSpace& space_;
  const Sampling sampling_;
  const Budget budget_;
  Runtime& runtime_;
  const ModelSpace::ChainMaker make_chain_;
  std::vector<std::unique_ptr<Chain>> chains_;
  std::vector<Visits> visits_;  // of the last round
  std::vector<Tally> tallies_;
  KnownModels known_;
  Watch watch_;
  const double start_ = runtime_.seconds();
  std::atomic<double> refusal_{0};   // the seconds needed, once it has given up
  double unit_;                      // the log weight in whose multiples `known_weight` is
  double work_ = 0, work_each_ = 0;  // in all, and for one sweep of every chain
};

}  // namespace

Sample sample_models(const ModelSpace& space, const Sampling& sampling, const Budget& budget,
                     Runtime& runtime) {
  if (!space.seed()) throw std::invalid_argument("there is no model to start from");
  return Sampler(space, sampling, budget, runtime).run();
}

double sampler_bytes(const Triangle& triangle, int size, int threads) {
  const double row = sizeof(double) * (triangle.p + 8.0);
  const double rows_of_chain = 2 * size + 24;  // the swept ones, and the lists by column or term
  return std::min(row * triangle.p, GramRows::most_bytes) + row * rows_of_chain * chain_count +
         row * triangle.rows * std::min(threads, chain_count);
}

}  // namespace leapwise
