// How a search spends its time: seeding, estimating what is left, and which sizes come first.
#include <algorithm>
#include <utility>

#include "exact/search.hpp"
#include "stepwise/paths.hpp"

namespace leapwise {
namespace {

// Work for one thread of a typical machine in a second. Giving up is judged by it, not by the
// clock, so a busy machine refuses nothing that an idle one accepts.
constexpr double typical_rate = 3.5e9;
// A search that needs longer than this is likely to be cut short, with or without a limit.
constexpr double long_search = 3600;
// The seconds spent on the cheap sizes before giving up, so that the work so far is worth having.
constexpr double trial = 10;

}  // namespace

void Search::seed(double deadline) {
  plan_.seeded = true;
  const double start = runtime_.seconds();
  const Problem bounded{problem_.triangle, problem_.terms, problem_.min_size, max_size_};
  // Fitting hundreds of sizes afresh would outlast a short budget. The paths come fitted.
  Runtime part(runtime_, runtime_.threads);  // the steps of a path are not the search's progress
  const auto take = [&](Selection path) {
    for (Choice& choice : path)
      if (choice.fit.close_call)
        judge_.offer(std::move(choice.fit.terms));
      else if (board_.admits(choice.fit))
        board_.add(std::move(choice.fit));
  };
  const bool takes_paths = max_size_ > 128 && problem_.freedom > 0;
  if (takes_paths) {
    take(forward_path(bounded, problem_.freedom, false, part));
    if (problem_.freedom > problem_.triangle.p)
      take(backward_path(bounded, problem_.freedom, part));
    if (runtime_.seconds() > deadline) return;
  }
  std::vector<Subset> starts = models();
  starts.resize(std::min<std::size_t>(starts.size(), max_size_ + 1));
  for (Subset& model : improve(bounded, starts, deadline, runtime_, problem_.freedom)) {
    const bool late = runtime_.seconds() > deadline + std::max(0.1, (deadline - start) / 2);
    if ((takes_paths && late) || runtime_.stopped()) return;
    judge_.offer(std::move(model));
  }
}

double Search::estimate_seconds(double deadline) {
  double total = 0;
  // The largest pieces come first and get the most paths.
  for (std::size_t i = 0;
       i < pieces_.size() && (i == 0 || runtime_.seconds() < deadline) && !runtime_.stopped(); ++i)
    total += explorer(0).estimate(pieces_[i], 600'000 / (i + 1), deadline);
  return total / typical_rate;
}

void Search::advance_end(bool smallest, const Slice& slice) {
  int size = smallest ? max_size_ : 0;
  for (const Piece& piece : pieces_)
    size = smallest ? std::min(size, piece.lo) : std::max(size, piece.hi());
  std::vector<Piece> now, later;
  for (Piece piece : pieces_) {
    if (piece.lo <= size && size <= piece.hi()) {
      if (piece.bounds[size - piece.lo] <= board_.cutoff(size))
        now.emplace_back(piece).keep_sizes(size, size);
      smallest ? piece.keep_sizes(size + 1, max_size_) : piece.keep_sizes(0, size - 1);
    }
    if (!piece.empty()) later.push_back(std::move(piece));
  }
  for (Piece& piece : explore(std::move(now), slice)) later.push_back(std::move(piece));
  pieces_ = std::move(later);
}

void Search::report_progress() {
  const std::vector<double> bounds = open_bounds();
  runtime_.progress.total = std::max(max_size_ + 1 - problem_.min_size, 0);
  runtime_.progress.done = runtime_.progress.total -
                           std::ranges::count_if(bounds, [](double b) { return b < infinity; });
  runtime_.progress.finish_at = plan_.finish_at;
}

// Returns false where the search is clearly too large.
bool Search::review_plan(const Budget& budget) {
  const double start = runtime_.seconds(), left = budget.time_limit - start;
  const double spent = plan_.together + plan_.smallest + plan_.largest;
  if (!plan_.seeded) seed(start + 1);
  const double typical = estimate_seconds(runtime_.seconds() + std::min(left / 8, 5.0));
  const double shared = typical / runtime_.threads, now = runtime_.seconds();
  plan_.needed = spent > 0.01 ? typical * typical_rate * spent / plan_.work : shared;
  plan_.finish_at = std::min(now + plan_.needed, budget.time_limit);
  plan_.next_review = now + std::max(30 * std::min(now - start, 0.2), std::min(spent / 2, 30.0));
  report_progress();
  // One estimate can be several times too high, so it takes two in a row.
  const bool too_large = std::min(plan_.needed, shared) > 1.5 * budget.patience;
  if (std::exchange(plan_.seems_too_large, too_large) && too_large && spent >= trial)
    plan_.gave_up = plan_.needed;
  return plan_.gave_up == 0;
}

// One tree for all sizes is the fastest way to the end, but proves nothing before it. So the cheap
// sizes at either end get a little time first, or all of it if the end is out of reach.
void Search::advance_by_plan(double until, double limit) {
  const double now = runtime_.seconds(), at_ends = plan_.smallest + plan_.largest;
  const bool in_reach = plan_.needed < std::min(0.7 * (limit - now), long_search);
  const std::int64_t work_before = work();
  double* account = &plan_.together;
  const double owed = 0.02 * std::min(plan_.needed, 2 * plan_.together) - at_ends;
  if (in_reach && owed <= 0) {
    advance({until, limit});
  } else {
    const bool smallest = plan_.largest >= 0.15 * plan_.smallest - 0.002;
    const double length = in_reach ? owed : smallest ? 1 + at_ends / 10 : 0.01 + at_ends / 20;
    advance_end(smallest, {std::min(until, now + length), limit});
    account = smallest ? &plan_.smallest : &plan_.largest;
  }
  *account += runtime_.seconds() - now;
  plan_.work += double(work() - work_before);
}

void Search::run(const Budget& budget, double until) {
  const double limit = budget.time_limit;
  if (!std::exchange(plan_.begun, true)) {
    const double start = runtime_.seconds();
    const int p = problem_.triangle.p;
    runtime_.progress.total = std::max(max_size_ + 1 - problem_.min_size, 0);
    // The tree finds good models by itself, but one cut short may not have reached every size.
    if (limit < infinity || (p >= 48 && max_size_ > 2 && !problem_.terms.has_groups()))
      seed(start + std::clamp((limit - start) / 4, 0.02, 3.0));
    // Most searches end before a plan would pay. A wide one could fill the memory meanwhile.
    const bool wide = p > 256 && max_size_ > 3;
    plan_.next_review = runtime_.seconds() + (wide ? 0 : std::min(1.0, (limit - start) / 10));
  }
  until = std::min(until, limit);
  while (!finished() && !runtime_.stopped() && runtime_.seconds() < until) {
    if (runtime_.seconds() >= plan_.next_review && !review_plan(budget)) return;
    advance_by_plan(std::min(until, plan_.next_review), limit);
    if (!finished()) report_progress();
  }
}

}  // namespace leapwise
