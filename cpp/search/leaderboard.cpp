#include "search/leaderboard.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <stdexcept>
#include <string>
#include <utility>

namespace leapwise {
namespace {

constexpr double unwanted = -infinity;

void lower(Leaderboard::Least& least, const Fit& fit) {
  if (fit.least_rss() < least.rss) least = {fit.terms, fit.least_rss()};
}

}  // namespace

Leaderboard::Leaderboard(Goal goal, int min_size, int max_size, double exact_rss)
    : goal_(std::move(goal)),
      min_size_(min_size),
      max_size_(max_size),
      exact_rss_(exact_rss),
      doubts_(max_size + 1),
      imprecise_(max_size + 1),
      rankings_(goal_.across_sizes() ? 1 : std::max(max_size - min_size + 1, 0),
                Ranking(goal_.n_best, goal_.within)),
      cutoffs_(max_size + 1),
      tie_floors_(max_size + 1) {
  for (int size = 0; size <= max_size; ++size) {
    cutoffs_[size].store(size < min_size ? unwanted : rss_for(size, infinity),
                         std::memory_order_relaxed);
    tie_floors_[size].store(infinity, std::memory_order_relaxed);
  }
}

double Leaderboard::score(int size, double rss) const {
  if (!goal_.across_sizes()) return rss;
  if (rss <= 0) return -infinity;
  const Score& by = goal_.score;
  return by.slope[size] * (by.logarithmic ? std::log(rss) : rss) + by.offset[size];
}

double Leaderboard::rss_for(int size, double value) const {
  if (!goal_.across_sizes()) return value;
  const Score& by = goal_.score;
  if (!std::isfinite(by.offset[size]) || !std::isfinite(by.slope[size])) return unwanted;
  const double x = (value - by.offset[size]) / by.slope[size];
  return std::max((by.logarithmic ? std::exp(x) : x) * (1 + 1e-13), 0.0);
}

double Leaderboard::least_score(const std::vector<double>& rss) const {
  double least = infinity;
  for (int size = min_size_; size <= max_size_; ++size)
    if (rss[size] < infinity) least = std::min(least, score(size, rss[size]));
  return least;
}

const Entry* Leaderboard::last_tied(int size, double least_rss) const {
  return may_only_tie(size, least_rss) ? rankings_[ranking_of(size)].last_tied() : nullptr;
}

std::optional<Subset> Leaderboard::tie_to_beat(int size, double least_rss) const {
  const std::lock_guard lock(mutex_);
  const Entry* last = last_tied(size, least_rss);
  return last ? std::optional(last->fit.terms) : std::nullopt;
}

bool Leaderboard::may_want(const Subset& subset, int size, double least_rss) const {
  const std::lock_guard lock(mutex_);
  const Entry* last = last_tied(size, least_rss);
  if (last && !comes_first(subset, last->fit.terms)) return false;
  return !rankings_[ranking_of(size)].holds(subset);
}

bool Leaderboard::admits(const Fit& fit) const {
  if (fit.size() > max_size_ || (fit.rss == 0 && !goal_.score.exact_fits_count)) return false;
  return fit.rss - fit.error <= cutoff(fit.size()) * (1 + goal_.gap);
}

void Leaderboard::add(Fit fit) {
  const int size = fit.size();
  // Only an exact fit may reach a score of minus infinity.
  const double low = score(size, fit.rss == 0 ? 0 : std::max(fit.rss - fit.error, exact_rss_));
  const double high = score(size, fit.rss + fit.error);
  const std::lock_guard lock(mutex_);
  if (fit.is_imprecise()) lower(imprecise_[size], fit);
  Ranking& ranking = rankings_[ranking_of(size)];
  if (!ranking.add({std::move(fit), low, high})) return;
  if (ranking.kept() > max_models)
    throw std::length_error("more than " + std::to_string(max_models / 1000) + ",000" +
                            " models are that close to the best: lower within");
  if (ranking.last_tied()) crowded_ = true;
  if (!goal_.across_sizes()) return publish(size);
  for (int k = min_size_; k <= max_size_; ++k) publish(k);
}

void Leaderboard::add_doubt(const Fit& fit) {
  const std::lock_guard lock(mutex_);
  lower(doubts_[fit.size()], fit);
}

void Leaderboard::publish(int size) {
  const Ranking& ranking = rankings_[ranking_of(size)];
  double rss = rss_for(size, ranking.limit());
  if (rss >= 0) rss = std::max(rss / (1 + goal_.gap), exact_rss_);
  // Exact fits tie, and a tie goes to the smaller size.
  if (ranking.limit() == -infinity && size > ranking.entries()[goal_.n_best - 1].fit.size())
    rss = unwanted;
  cutoffs_[size].store(std::min(rss, cutoff(size)), std::memory_order_relaxed);
  const Entry* last = ranking.last_tied();
  const bool tied = last && last->fit.size() == size;
  tie_floors_[size].store(tied ? last->fit.rss - last->fit.error : infinity,
                          std::memory_order_relaxed);
}

std::size_t Leaderboard::count() const {
  const std::lock_guard lock(mutex_);
  std::size_t total = 0;
  for (const Ranking& ranking : rankings_) total += ranking.entries().size();
  return total;
}

std::vector<Entry> Leaderboard::standings(bool spares) {
  const std::lock_guard lock(mutex_);
  std::vector<Entry> all;
  all.reserve(rankings_.size());
  for (Ranking& ranking : rankings_) {
    ranking.settle();
    std::vector<Entry> entries = ranking.entries();
    mark_ties(entries);
    std::move(entries.begin(), spares ? entries.end() : entries.begin() + ranking.kept(),
              std::back_inserter(all));
  }
  return all;
}

}  // namespace leapwise
