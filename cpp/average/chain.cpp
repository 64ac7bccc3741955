#include "average/chain.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

namespace leapwise {
namespace {

constexpr int work_between_checks = 1 << 20;
// A step is this many times as likely to be an exchange as to flip a given unit. More would mix
// rivals faster, but each exchange looks through all the units.
constexpr int exchanges_per_flip = 4;
// Each side of an exchange gets a further unit with a chance of one in so many, again and again.
constexpr int exchanges_per_longer = 4;

}  // namespace

Chain::Chain(const Terms& terms, Random random, Runtime& runtime)
    : terms_(terms), runtime_(runtime), random_(random) {
  for (int t = 0; t < terms.count(); ++t) {
    if (std::ranges::binary_search(terms.forced(), t)) continue;
    Subset unit{t};
    for (int other : terms.needs(t))
      if (terms.need_each_other(t, other)) unit.push_back(other);
    if (std::ranges::min(unit) == t) units_.push_back(std::move(unit));
  }
}

bool Chain::follow(const Subset& model) {
  if (held().terms() == model) return true;
  held().list_flips_to(model, flips_);
  attempt(infinity);
  return held().terms() == model;
}

// The moves are enough to change about as many terms as the model has.
void Chain::wander() {
  if (units_.empty()) return;
  for (int moves = 2 * held().count() + 4; moves > 0 && !runtime_.stopped(); --moves) {
    if (random_.below(2))
      choose_exchange();
    else
      flips_ = units_[random_.below(units_.size())];
    attempt(infinity);
  }
}

void Chain::fill() {
  std::vector<Subset> waiting = units_;
  for (; !waiting.empty() && !runtime_.stopped(); waiting.pop_back()) {
    std::swap(waiting.back(), waiting[random_.below(waiting.size())]);
    flips_ = waiting.back();
    if (!held().holds(flips_[0])) attempt(infinity);
  }
}

double Chain::tilt_of(std::span<const int> flips, std::span<const double> tilts) {
  double total = 0;
  if (!tilts.empty())
    for (int t : flips) total += held().holds(t) ? -tilts[t] : tilts[t];
  return total;
}

void Chain::step(std::span<const double> tilts) {
  if (units_.empty()) return;
  const std::size_t u = random_.below(units_.size() + exchanges_per_flip);
  double log_odds = 0;
  if (u >= units_.size())
    log_odds = choose_exchange();
  else if (random_.below(2))
    flips_ = units_[u];
  else
    choose_with_needs(units_[u]);
  if (!flips_.empty()) attempt(log_odds + tilt_of(flips_, tilts));
}

Visits Chain::run(std::int64_t sweeps, const KnownModels& known, Sums& sums, Watch& watch,
                  bool must_show) {
  HeldTerms& model = held();
  Visits visits;
  std::unordered_set<std::uint64_t> found;
  double cutoff = known.cutoff;
  const std::int64_t start = model.work;
  watch_ = &watch, next_check_ = start, is_late_ = false;
  for (int part = 0; part < Visits::parts; ++part) {
    std::vector<double>& inclusion = visits.inclusion[part];
    inclusion.resize(terms_.count());
    for (std::int64_t& done = visits.sweeps[part]; done < sweeps / Visits::parts; ++done) {
      if (is_late() && !must_show) break;
      must_show = false;
      sweep(inclusion);
      ++unreported_;
      const bool is_known = known.place_of_key.contains(model.key());
      visits.at_known += is_known;
      if (is_known) jump(known);
      record(sums);
      sums.total += 1;
      for (int t : model.terms()) sums.by_term[t] += 1;
      const double log_weight = this->log_weight();
      visits.log_weight_sum += log_weight;
      if (log_weight > visits.best.log_weight) visits.best = {log_weight, model.terms()};
      if (is_known || log_weight <= cutoff || !found.insert(model.key()).second) continue;
      visits.found.push_back({log_weight, model.terms()});
      if (std::ssize(visits.found) > 2 * known.capacity)
        cutoff = keep_likeliest(visits.found, known.capacity);
    }
    flush(inclusion);
    for (int t : terms_.forced()) inclusion[t] = double(visits.sweeps[part]);
  }
  watch.sweeps += std::exchange(unreported_, 0);
  watch_ = nullptr;
  visits.work = model.work - start;
  return visits;
}

bool Chain::is_late() {
  if (!watch_) return false;
  if (is_late_ || held().work < next_check_) return is_late_;
  next_check_ = held().work + work_between_checks;
  watch_->sweeps += std::exchange(unreported_, 0);
  return is_late_ = watch_->must_end();
}

bool Chain::decide(double log_ratio) {
  return log_ratio == infinity ||
         random_.uniform() < eagerness * std::exp(std::min(log_ratio, 0.0));
}

void Chain::choose_with_needs(const Subset& unit) {
  flips_ = unit;
  for (int t : terms_.needs(unit[0]))
    if (!terms_.need_each_other(unit[0], t) && random_.below(2) &&
        !std::ranges::binary_search(terms_.forced(), t))
      flips_.push_back(t);
}

double Chain::choose_exchange() {
  HeldTerms& model = held();
  for (std::vector<int>& side : sides_) side.clear();
  for (int u = 0; u < std::ssize(units_); ++u) sides_[model.holds(units_[u][0])].push_back(u);
  model.work += std::ssize(units_);
  std::size_t counts[2] = {1, 1};
  for (std::size_t& count : counts)
    while (random_.below(exchanges_per_longer) == 0) ++count;
  flips_.clear();
  if (counts[0] > sides_[0].size() || counts[1] > sides_[1].size()) return 0;
  double odds = 1;
  for (int s : {0, 1}) {
    std::vector<int>& side = sides_[s];
    const std::size_t after = side.size() - counts[s] + counts[1 - s];
    for (std::size_t i = 0; i < counts[s]; ++i) {
      std::swap(side[i], side[i + random_.below(side.size() - i)]);
      flips_.insert(flips_.end(), units_[side[i]].begin(), units_[side[i]].end());
      odds *= double(side.size() - i);
    }
    for (std::size_t i = 0; i < counts[1 - s]; ++i) odds /= double(after - i);
  }
  return std::log(odds);
}

void Chain::jump(const KnownModels& known) {
  const double draw = random_.uniform() * known.cumulative.back();
  const auto place = std::ranges::upper_bound(known.cumulative, draw) - known.cumulative.begin();
  held().list_flips_to(known.models[std::min(place, std::ssize(known.models) - 1)].terms, flips_);
  if (!flips_.empty()) go_by(flips_);
}

}  // namespace leapwise
