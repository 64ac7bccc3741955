// How a search spends its time: seeding, estimating what is left, and which sizes come first.
#include <algorithm>

#include "exact/search.hpp"
#include "stepwise/paths.hpp"

namespace leapwise {
namespace {

// Work for one thread of a typical machine in a second. Giving up is judged by it, not by the
// clock, so a busy machine refuses nothing that an idle one accepts.
constexpr double typical_rate = 2e9;
// A search that needs longer than this is likely to be cut short, with or without a limit.
constexpr double long_search = 3600;
// The seconds spent on the cheap sizes before giving up, so that the work so far is worth having.
constexpr double trial = 10;

}  // namespace

void Search::seed(double deadline) {
  plan_.seeded = true;
  const Problem bounded{problem_.triangle, problem_.terms, problem_.min_size, max_size_};
  std::vector<Subset> starts = state().models;
  starts.resize(std::min<std::size_t>(starts.size(), max_size_ + 1));
  for (Subset& model : improve(bounded, starts, deadline, runtime_, problem_.freedom)) {
    if (runtime_.seconds() > 2 * deadline + 0.1 || runtime_.stopped()) return;
    judge_.offer(std::move(model));
  }
}

double Search::estimate_seconds(double deadline) {
  double total = 0;
  // The largest pieces come first and get the most paths.
  for (std::size_t i = 0; i < pieces_.size(); ++i)
    total += explorer(0).estimate(pieces_[i], 4'000'000 / (i + 1), deadline);
  return total / typical_rate;
}

void Search::advance_end(bool smallest, const Slice& slice) {
  int size = smallest ? max_size_ : 0;
  for (const Piece& piece : pieces_)
    size = smallest ? std::min(size, piece.lo) : std::max(size, piece.hi());
  std::vector<Piece> now;
  for (Piece& piece : pieces_) {
    if (piece.lo > size || piece.hi() < size) continue;
    now.push_back(piece);
    now.back().keep_sizes(size, size);
    if (now.back().bounds[0] > board_.cutoff(size)) now.pop_back();
    smallest ? piece.keep_sizes(size + 1, max_size_) : piece.keep_sizes(0, size - 1);
  }
  std::erase_if(pieces_, [](const Piece& piece) { return piece.empty(); });
  for (Piece& piece : explore(std::move(now), slice)) pieces_.push_back(std::move(piece));
}

void Search::report_progress() {
  const std::vector<double> bounds = open_bounds();
  runtime_.progress.total = std::max(max_size_ + 1 - problem_.min_size, 0);
  runtime_.progress.done = runtime_.progress.total -
                           std::ranges::count_if(bounds, [](double b) { return b < infinity; });
  runtime_.progress.finish_at = plan_.finish_at;
}

void Search::run(const Budget& budget, double until) {
  const double limit = budget.time_limit, start = runtime_.seconds();
  const int p = problem_.triangle.p;
  until = std::min(until, limit);
  if (!std::exchange(plan_.begun, true)) {
    runtime_.progress.total = std::max(max_size_ + 1 - problem_.min_size, 0);
    // The tree finds good models by itself, but one cut short may not have reached every size.
    if (limit < infinity || (p >= 48 && max_size_ > 2 && !problem_.terms.has_groups()))
      seed(start + std::clamp((limit - start) / 4, 0.02, 3.0));
    // Most searches end before a plan would pay. A wide one could fill the memory meanwhile.
    plan_.next_estimate =
        runtime_.seconds() + (p > 256 && max_size_ > 3 ? 0 : std::min(1.0, (limit - start) / 10));
  }

  while (!finished() && !runtime_.stopped()) {
    double now = runtime_.seconds();
    if (now >= until) return;
    const double spent = plan_.together + plan_.smallest + plan_.largest;
    if (now >= plan_.next_estimate) {
      if (!plan_.seeded) seed(now + 1);
      const double typical = estimate_seconds(std::min(limit, now + 5));
      plan_.needed =
          spent > 0.01 ? typical * typical_rate * spent / plan_.work : typical / runtime_.threads;
      const double cost = runtime_.seconds() - now;
      now += cost;
      plan_.finish_at = std::min(now + plan_.needed, limit);
      plan_.next_estimate = now + std::max(30 * std::min(cost, 0.2), std::min(spent / 2, 30.0));
      if (spent >= trial &&
          std::min(plan_.needed, typical / runtime_.threads) > 1.5 * budget.patience) {
        plan_.gave_up = plan_.needed;
        return;
      }
      report_progress();
    }

    // One tree for all sizes is the fastest way to the end, but proves nothing before it.
    const bool fits = plan_.needed < std::min(0.7 * (limit - now), long_search);
    const bool together = fits && plan_.smallest + plan_.largest >= 0.02 * plan_.needed;
    const bool smallest = plan_.largest >= 0.15 * plan_.smallest - 0.01;
    const double length = together   ? infinity
                          : fits     ? 0.02 * plan_.needed
                          : smallest ? 1 + spent / 10
                                     : 0.1 + spent / 100;
    const Slice slice{std::min({until, plan_.next_estimate, now + length}), limit};
    const std::int64_t work_before = work();
    together ? advance(slice) : advance_end(smallest, slice);
    (together   ? plan_.together
     : smallest ? plan_.smallest
                : plan_.largest) += runtime_.seconds() - now;
    plan_.work += double(work() - work_before);
    if (!finished()) report_progress();
  }
}

}  // namespace leapwise
