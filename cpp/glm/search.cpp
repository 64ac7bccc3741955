#include "glm/search.hpp"

#include <algorithm>
#include <utility>

#include "glm/tuning.hpp"
#include "search/decisions.hpp"

namespace leapwise::glm {
namespace {

// The tree's first go takes at most this share of a time limit, and so many seconds.
constexpr double first_go_share = 0.15, longest_first_go = 2;
// After so many seconds the greedy searches take turns with the tree, whatever the limit.
constexpr double longest_greedy = 20;

}  // namespace

Search::Search(const Problem& problem, Goal goal, Runtime& runtime)
    : Search(problem, std::move(goal), runtime, Ranks(problem, runtime)) {}

Search::Search(const Problem& problem, Goal goal, Runtime& runtime, Ranks ranks)
    : TreeSearch({.terms = problem.terms().count(),
                  .columns = problem.p(),
                  .min_size = problem.base.min_size,
                  .max_size = std::min({problem.base.max_size, ranks.rank,
                                        largest_allowed_size(problem.base.triangle, problem.terms(),
                                                             runtime.target)}),
                  .is_worth_seeding = true},
                 std::move(goal), runtime),
      sample_(problem, Sample::packed, runtime),
      ranks_(std::move(ranks)),
      newton_(sample_, [](std::int64_t) {}, &runtime) {
  const std::vector<int> widths = Redundancy::none(problem.terms()).least_width;
  Decisions decisions(problem.terms(), ranks_.redundancy);
  if (!decisions.limits_sizes) return;
  const auto reachable = decisions.reachable(widths, board_.max_size);
  for (int size = 0; size <= board_.max_size; ++size)
    if (!reachable[size]) board_.rule_out(size);
}

std::unique_ptr<Explorer> Search::make_explorer() {
  return make_tree_explorer({sample_, ranks_, board_, runtime_, bounds_used, pruned, is_sketched_});
}

// The tree comes first, since it often ends sooner than the greedy searches would. Under a time
// limit those then run to their end, so that the result is never worse than theirs for want of a
// share of the time.
bool Search::seed(double deadline) {
  if (std::exchange(has_tried_tree_, true)) return seeds_.offer(deadline, deadline, time_limit_);
  const int p = sample_.problem.p();
  const double start = runtime_.seconds(), allowed = time_limit_ - start;
  if (p < sample_.count && p <= tuning::widest_relaxation && allowed > 0)
    advance({start + std::min(first_go_share * allowed, longest_first_go),
             start + 2 * first_go_share * allowed,
             tuning::passes_before_greedy * p * newton_.pass.work(p / 2 + 1)});
  if (finished()) return false;
  deadline = std::min(deadline + (runtime_.seconds() - start), std::max(deadline, time_limit_));
  const double latest = std::min(time_limit_, start + longest_greedy);
  return seeds_.offer(deadline, time_limit_ < infinity ? std::max(latest, deadline) : deadline,
                      time_limit_);
}

Result Search::result() {
  const std::vector<double> unsearched = unsearched_bounds();
  Standings standings = standings_of(board_, unsearched, {}, sample_.problem.p());
  standings.raise_bounds(sample_.least_loss());
  // Nothing of its size beats a perfect fit, whatever a gap has passed over.
  if (!board_.goal.across_sizes())
    for (Standing& each : standings.models)
      each.proved |=
          each.model.loss <= sample_.least_loss() && unsearched[each.model.size()] == infinity;
  Result result = Result::of(std::move(standings), sample_);
  result.seconds_needed = seconds_needed();
  return result;
}

}  // namespace leapwise::glm
