#include "search/tree_search.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

namespace leapwise {
namespace {

// The first seeding takes this share of a time limit, within these seconds. More gives better
// models to a search that is stopped early, and less is quicker for one that needs none.
constexpr double first_seeding_share = 0.06, shortest_first_seeding = 0.02, longest_seeding = 0.3;
// Looking in the tree for sizes that seeding has missed gets this share, and at most these seconds.
constexpr double probing_share = 0.02, longest_probing = 0.2;
// A search with no model at all overruns its time limit by up to so many seconds, in slices of so
// many. It could need any time, since rules can make it hard to tell whether a model exists.
constexpr double longest_overrun = 3, overrun_slice = 0.005;
// Where seeding is costly or the tree small, the tree first gets a go by itself, since it often
// ends sooner. That takes this share of a time limit, and no longer than the first seeding may.
constexpr double first_go_share = 0.04;
constexpr int most_terms_of_small_tree = 40;
// An estimate takes at most this share of the time left, and as long as the call so far, within
// these seconds.
constexpr double estimate_share = 0.125, ample_estimate = 0.5, longest_estimate = 5;
// The candidates on the random paths through the largest piece. More give a steadier estimate.
constexpr std::int64_t estimate_effort = 600'000;
// From so many columns on, one path through all the sizes can outlast an estimate's time. So one
// size, this far above the smallest, is tried first, in case it is endless by itself.
constexpr int least_columns_sampled = 1000, sampled_size = 40;
// Even its root can take a second, so an estimate of such a search may always take this long.
constexpr double ample_sampled_estimate = 3;

bool is_sampled(int columns, int sizes) {
  return columns >= least_columns_sampled && sizes > 2 * sampled_size;
}

int largest_size(int max_size, const Goal& goal) {
  return goal.across_sizes() ? std::min(max_size, goal.score.largest_size()) : max_size;
}

void check(const Subset& subset, int terms) {
  int previous = -1;
  for (int t : subset)
    if (t <= std::exchange(previous, t) || t >= terms)
      throw std::invalid_argument("a subset names terms that are not there");
}

}  // namespace

TreeSearch::TreeSearch(const Scope& scope, Goal goal, Runtime& runtime)
    : runtime_(runtime),
      board_(goal, scope.min_size, largest_size(scope.max_size, goal), scope.exact_loss),
      scope_(scope) {
  const int sizes = board_.max_size + 1 - board_.min_size;
  if (sizes > 0) pieces_.push_back({{}, {}, board_.min_size, std::vector<double>(sizes)});
}

std::vector<Subset> TreeSearch::models() {
  std::vector<Subset> result;
  for (Entry& entry : board_.entries(true)) result.push_back(std::move(entry.model.terms));
  // Whoever is offered these finds the same caveats.
  for (Leaderboard::Caveat& caveat : board_.caveats()) result.push_back(std::move(caveat.terms));
  return result;
}

void TreeSearch::offer(std::vector<Subset> models) {
  for (Subset& model : models) {
    check(model, scope_.terms);
    if (&model != models.data()) throw_if_stopped(runtime_);  // one fit is no long wait
    consider(std::move(model));
  }
}

void TreeSearch::set_pieces(std::vector<Piece> pieces) {
  const auto can_be = [&](double loss) { return loss >= 0 && loss <= scope_.largest_loss; };
  for (Piece& piece : pieces) {
    check(piece.forced, scope_.terms);
    check(piece.excluded, scope_.terms);
    if (piece.lo < 0 || piece.lo > scope_.columns || !std::ranges::all_of(piece.bounds, can_be))
      throw std::invalid_argument("a piece has sizes or bounds that cannot be");
    piece.keep_sizes(board_.min_size, board_.max_size);
  }
  std::erase_if(pieces, [](const Piece& piece) { return piece.empty(); });
  pieces_ = std::move(pieces);
}

void TreeSearch::run(const Budget& budget, double until) {
  time_limit_ = budget.time_limit;
  if (!std::exchange(has_begun_, true)) begin(budget.time_limit);
  until = std::min(until, budget.time_limit);
  while (!finished() && !runtime_.stopped() && runtime_.seconds() < until) {
    if (plan_.is_due_for_review(runtime_.seconds())) review_plan(budget);
    if (plan_.refusal() > 0) return;
    take_turn(until, budget.time_limit);
    if (!finished()) report_progress();
  }
  if (finished()) return;
  // Whoever takes over the pieces, or the result, should have good models too.
  if (!is_seeded_) seed_until(runtime_.seconds() + longest_seeding);
  if (runtime_.seconds() >= budget.time_limit) find_some_model();
}

void TreeSearch::begin(double time_limit) {
  const double start = runtime_.seconds(), allowed = time_limit - start;
  runtime_.progress.total = std::max(board_.max_size + 1 - board_.min_size, 0);
  if (time_limit < infinity && !scope_.is_worth_seeding &&
      (scope_.terms < scope_.columns || scope_.terms <= most_terms_of_small_tree)) {
    const double seconds = std::min(first_go_share * allowed, longest_seeding);
    if (seconds > 0) advance({start + seconds, start + seconds});
  }
  // The tree finds good models by itself, but one cut short may not have reached every size.
  if (!finished() && (time_limit < infinity || scope_.is_worth_seeding))
    seed_until(runtime_.seconds() +
               std::clamp(first_seeding_share * allowed, shortest_first_seeding, longest_seeding));
  const int middle = (board_.min_size + board_.max_size + 1) / 2;
  const bool is_exact =
      !finished() && board_.cutoff(middle) <= board_.exact_loss && board_.cutoff(middle) >= 0;
  // Where several models of a size are wanted, seeds set a loose cutoff or none.
  const bool trusts_estimates = board_.goal.n_best == 1;
  plan_.begin({start, allowed, scope_.has_long_steps, trusts_estimates, is_exact},
              runtime_.seconds());
}

void TreeSearch::seed_until(double deadline) {
  const double start = runtime_.seconds();
  const bool wants_more = seed(deadline);
  is_seeded_ = true;
  plan_.record_seeding(runtime_.seconds() - start, wants_more);
}

// Rules can leave a size out of the reach of seeding. The pieces are not kept, as they would be
// searched more slowly one size at a time.
void TreeSearch::probe_empty_sizes(double deadline) {
  std::vector<int> sizes;
  const std::vector<double> bounds = unsearched_bounds();
  for (int size = board_.max_size; size >= board_.min_size; --size)
    if (bounds[size] < infinity && board_.lacks_model(size)) sizes.push_back(size);
  for (double now; !sizes.empty() && (now = runtime_.seconds()) < deadline; sizes.pop_back())
    if (board_.lacks_model(sizes.back()))
      explore(split_off_size(pieces_, sizes.back()).first,
              {now + (deadline - now) / double(sizes.size()), deadline}, 1);
}

void TreeSearch::find_some_model() {
  const double deadline = runtime_.seconds() + longest_overrun;
  while (board_.count() == 0 && !finished() && !runtime_.stopped() && runtime_.seconds() < deadline)
    advance({runtime_.seconds() + overrun_slice, deadline});
}

void TreeSearch::review_plan(const Budget& budget) {
  if (!is_seeded_) seed_until(runtime_.seconds() + longest_seeding);
  const double start = runtime_.seconds(), left = budget.seconds_left(start);
  if (!std::exchange(has_probed_, true))
    probe_empty_sizes(start + std::min(probing_share * left, longest_probing));
  const double ample = is_sampled(scope_.columns, board_.max_size - board_.min_size)
                           ? ample_sampled_estimate
                           : ample_estimate;
  const double allowed =
      std::min(estimate_share * left, std::clamp(start, ample, longest_estimate));
  const double work_left = work_per_second * estimate_seconds(runtime_.seconds() + allowed);
  plan_.review(work_left, runtime_.threads, start, runtime_.seconds(), budget);
  report_progress();
}

double TreeSearch::estimate_seconds(double deadline) {
  if (!finished()) {
    const Piece& widest = *std::ranges::max_element(
        pieces_, {}, [](const Piece& each) { return each.bounds.size(); });
    if (is_sampled(scope_.columns, widest.hi() - widest.lo)) {
      Piece sample = widest;
      sample.keep_sizes(widest.lo + sampled_size, widest.lo + sampled_size);
      const double halfway = (runtime_.seconds() + deadline) / 2;
      if (const double work = explorer(0).estimate(sample, 0, halfway); work >= endless_work)
        return work / work_per_second;
    }
  }
  double total = 0;
  // The largest pieces come first and get the most paths.
  for (std::size_t i = 0; i < pieces_.size() && !runtime_.stopped(); ++i) {
    if (i > 0 && (runtime_.seconds() >= deadline || total >= endless_work)) break;
    total += explorer(0).estimate(pieces_[i], estimate_effort / (i + 1), deadline);
  }
  return total / work_per_second;
}

void TreeSearch::take_turn(double until, double time_limit) {
  const double start = runtime_.seconds();
  if (const double seconds = plan_.seconds_for_seeding(); seconds > 0)
    return seed_until(std::min(until, start + seconds));
  const std::int64_t work_before = work();
  const Plan::Turn turn = plan_.next_turn(start, time_limit);
  const Slice slice{std::min(until, turn.until), turn.deadline};
  bool proved_size = false;
  if (turn.sizes == Plan::all)
    advance(slice);
  else
    proved_size = advance_end(turn.sizes, slice);
  plan_.record(turn.sizes, runtime_.seconds() - start, double(work() - work_before), proved_size);
}

// The pieces are copied, so that an exception loses none.
void TreeSearch::advance(const Slice& slice) { pieces_ = explore(pieces_, slice); }

// Returns whether the size is done.
bool TreeSearch::advance_end(Plan::Sizes end, const Slice& slice) {
  const int size = end == Plan::smallest ? std::ranges::min(pieces_, {}, &Piece::lo).lo
                                         : std::ranges::max(pieces_, {}, &Piece::hi).hi();
  auto [now, later] = split_off_size(pieces_, size);
  const double cutoff = board_.cutoff(size);
  std::erase_if(now, [=](const Piece& piece) { return piece.bounds[0] > cutoff; });
  now = explore(std::move(now), slice);
  for (Piece& piece : now) later.push_back(std::move(piece));
  pieces_ = std::move(later);
  return now.empty();
}

// Most searches end before a second thread could start, so each begins alone.
std::vector<Piece> TreeSearch::explore(std::vector<Piece> pieces, const Slice& slice) {
  if (work() < work_before_sharing) {
    Slice alone = slice;
    if (runtime_.threads > 1) alone.work = work_before_sharing;
    pieces = explore(std::move(pieces), alone, 1);
    if (work() < work_before_sharing || pieces.empty() || runtime_.seconds() > slice.until ||
        runtime_.stopped())
      return pieces;
  }
  const int borrowed = runtime_.borrow_threads();
  pieces = explore(std::move(pieces), slice, must_walk_alone() ? 1 : runtime_.threads + borrowed);
  runtime_.return_threads(borrowed);
  return pieces;
}

std::vector<Piece> TreeSearch::explore(std::vector<Piece> pieces, const Slice& slice, int threads) {
  explorers_.resize(std::max<std::size_t>(explorers_.size(), threads));
  Pool pool(std::move(pieces));
  runtime_.parallel(threads, [&](int thread) {
    try {
      while (const std::optional<Piece> piece = pool.take()) {
        explorer(thread).explore(*piece, pool, slice);
        pool.done();
      }
    } catch (...) {
      pool.pause();
      throw;
    }
  });
  return std::move(pool).left();
}

Explorer& TreeSearch::explorer(int thread) {
  if (thread >= std::ssize(explorers_)) explorers_.resize(thread + 1);
  if (!explorers_[thread]) explorers_[thread] = make_explorer();
  return *explorers_[thread];
}

std::int64_t TreeSearch::work() const {
  std::int64_t total = 0;
  for (const auto& each : explorers_) total += each ? each->work() : 0;
  return total;
}

std::vector<double> TreeSearch::unsearched_bounds() const {
  std::vector<double> bounds(board_.max_size + 1, infinity);
  for (const Piece& piece : pieces_)
    for (int size = piece.lo; size <= piece.hi(); ++size)
      if (const double bound = piece.bounds[size - piece.lo]; bound <= board_.cutoff(size))
        bounds[size] = std::min(bounds[size], bound);
  return bounds;
}

void TreeSearch::report_progress() {
  const auto open =
      std::ranges::count_if(unsearched_bounds(), [](double b) { return b < infinity; });
  runtime_.progress.total = std::max(board_.max_size + 1 - board_.min_size, 0);
  runtime_.progress.done = runtime_.progress.total - open;
  runtime_.progress.finish_at = plan_.finish_at();
}

}  // namespace leapwise
