#include "exact/search.hpp"

#include <algorithm>
#include <stdexcept>

#include "exact/decisions.hpp"
#include "linalg/rows.hpp"

namespace leapwise {
namespace {

int largest_size(const Problem& problem, const Goal& goal, int rank) {
  const int most = std::min(problem.max_size, rank);
  if (!goal.across_sizes()) return most;
  const auto scored = std::min(goal.score.slope.size(), goal.score.offset.size());
  return std::min(most, static_cast<int>(scored) - 1);
}

void check(const Subset& subset, const Terms& terms) {
  int previous = -1;
  for (int t : subset)
    if (t <= std::exchange(previous, t) || t >= terms.count())
      throw std::invalid_argument("a subset names terms that are not there");
}

}  // namespace

Search::Search(const Problem& problem, Goal goal, Runtime& runtime)
    : problem_(problem),
      runtime_(runtime),
      dependence_(problem_, runtime),
      max_size_(largest_size(problem, goal, dependence_.largest_size)),
      board_(std::move(goal), problem.min_size, max_size_, exact_rss(problem.triangle)),
      judge_(problem_, board_, runtime.target) {
  if (problem.terms.has_groups() || problem.terms.has_rules()) rule_out_unreachable_sizes();
  Piece all{{}, dependence_.redundant, 0, std::vector<double>(max_size_ + 1)};
  all.keep_sizes(problem.min_size, max_size_);
  // Where columns are dependent, all models of full rank tie. Alone, that size is quickly settled.
  Piece full;
  if (max_size_ == dependence_.rank && max_size_ < problem.triangle.p) {
    full = all;
    full.keep_sizes(max_size_, max_size_);
    all.keep_sizes(0, max_size_ - 1);
  }
  if (!all.empty()) pieces_.push_back(std::move(all));
  if (!full.empty()) pieces_.push_back(std::move(full));
}

void Search::rule_out_unreachable_sizes() {
  std::vector<int> widths;
  for (int t = 0; t < problem_.terms.count(); ++t) widths.push_back(problem_.terms.width(t));
  Decisions decisions(problem_.terms, dependence_);
  const auto reachable = decisions.reachable(widths, max_size_ + dependence_.overcount);
  for (int size = 0; size <= max_size_; ++size)
    if (!std::ranges::count(reachable.subspan(size, dependence_.overcount + 1), 1))
      board_.rule_out(size);
}

void Search::offer(std::vector<Subset> models) {
  for (Subset& model : models) {
    check(model, problem_.terms);
    throw_if_stopped(runtime_);
    judge_.offer(std::move(model));
  }
}

void Search::set_pieces(std::vector<Piece> pieces) {
  for (Piece& piece : pieces) {
    check(piece.forced, problem_.terms);
    check(piece.excluded, problem_.terms);
    if (piece.lo < 0 || piece.lo > problem_.triangle.p ||
        !std::ranges::all_of(piece.bounds, [](double rss) { return rss >= 0 && rss <= 2; }))
      throw std::invalid_argument("a piece has sizes or bounds that cannot be");
    piece.keep_sizes(problem_.min_size, max_size_);
  }
  std::erase_if(pieces, [](const Piece& piece) { return piece.empty(); });
  pieces_ = std::move(pieces);
}

std::vector<Subset> Search::models() {
  std::vector<Subset> result;
  for (Entry& entry : board_.standings(true)) result.push_back(std::move(entry.fit.terms));
  for (const auto& by_size : {board_.doubts(), board_.imprecise()})
    for (const Leaderboard::Least& least : by_size)
      if (least.rss < infinity) result.push_back(least.terms);
  return result;
}

Explorer& Search::explorer(int thread) {
  if (thread >= std::ssize(explorers_)) explorers_.resize(thread + 1);
  if (!explorers_[thread])
    explorers_[thread] = LEAPWISE_DISPATCH(
        runtime_.target, make_explorer)({problem_, dependence_, board_, runtime_, bounds_used});
  return *explorers_[thread];
}

// Most searches end before a second thread could start, so each begins alone.
std::vector<Piece> Search::explore(std::vector<Piece> pieces, const Slice& slice) {
  if (work() < work_before_sharing) {
    Slice alone = slice;
    if (runtime_.threads > 1) alone.work = work_before_sharing;
    pieces = explore(std::move(pieces), alone, 1);
    if (work() < work_before_sharing || pieces.empty() || runtime_.seconds() > slice.until ||
        runtime_.stopped())
      return pieces;
  }
  const int borrowed = runtime_.borrow_threads();
  pieces = explore(std::move(pieces), slice, runtime_.threads + borrowed);
  runtime_.return_threads(borrowed);
  return pieces;
}

std::vector<Piece> Search::explore(std::vector<Piece> pieces, const Slice& slice, int threads) {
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

// The pieces are copied, so that an exception loses none.
void Search::advance(const Slice& slice) { pieces_ = explore(pieces_, slice); }

std::int64_t Search::work() const {
  std::int64_t total = 0;
  for (const auto& each : explorers_) total += each ? each->work : 0;
  return total;
}

Pruned Search::pruned() const {
  Pruned total;
  for (const auto& each : explorers_)
    if (each) total.simple += each->pruned.simple, total.dual += each->pruned.dual;
  return total;
}

// For each size, the least RSS that a model not yet seen could have.
std::vector<double> Search::open_bounds() const {
  std::vector<double> bounds(max_size_ + 1, infinity);
  for (const Piece& piece : pieces_)
    for (int size = piece.lo; size <= piece.hi(); ++size)
      if (const double bound = piece.bounds[size - piece.lo]; bound <= board_.cutoff(size))
        bounds[size] = std::min(bounds[size], bound);
  return bounds;
}

ExactResult Search::result() {
  const Goal& goal = board_.goal();
  std::vector<double> bounds = open_bounds();
  const bool complete = dependence_.offer_equivalents(board_, judge_, bounds, runtime_);
  const std::vector<Leaderboard::Least> doubts = board_.doubts(), imprecise = board_.imprecise();
  for (int size = 0; size <= max_size_; ++size)
    if (doubts[size].rss <= board_.cutoff(size))
      bounds[size] = std::min(bounds[size], doubts[size].rss);
  for (int size = 1; size <= max_size_ && dependence_.is_undecidable; ++size)
    if (board_.cutoff(size) >= 0)
      bounds[size] = std::min(bounds[size], least_possible_rss(problem_.triangle));
  ExactResult result{{}, plan_.gave_up, {}};
  std::vector<Entry> standings = board_.standings();
  std::vector<bool> seen(max_size_ + 1);
  for (const Entry& entry : standings) {
    const int size = entry.fit.size();
    seen[size] = true;
    if (!complete) bounds[size] = std::min(bounds[size], entry.fit.rss);
  }
  for (int size = problem_.min_size; size <= max_size_; ++size) {
    if (!seen[size] && bounds[size] < infinity) result.open_sizes.emplace_back(size, bounds[size]);
    // A gap passes over models down to the cutoff.
    if (goal.gap > 0 && board_.cutoff(size) > exact_rss(problem_.triangle) && size > 0 &&
        size < problem_.triangle.p)
      bounds[size] = std::min(bounds[size], board_.cutoff(size));
  }
  const double best_unseen = board_.least_score(bounds);
  result.models.reserve(standings.size());
  for (Entry& entry : standings) {
    const int size = entry.fit.size();
    // A tie with a fit that has lost its digits may hide a better model.
    const double blur = entry.tied ? imprecise[size].rss : infinity;
    // Nothing beats an exact fit, whatever is left in doubt.
    const bool is_surely_best =
        entry.fit.rss == 0 && finished() && complete && !goal.across_sizes();
    const bool proved =
        is_surely_best ||
        ((goal.across_sizes() ? best_unseen : bounds[size]) > entry.high && blur >= entry.fit.rss);
    const double bound = std::min({entry.fit.least_rss(), bounds[size], blur});
    result.models.push_back({std::move(entry.fit), proved, entry.tied, bound});
  }
  return result;
}

ExactResult best_subsets(const Problem& problem, double gap, const Budget& budget,
                         Runtime& runtime) {
  Goal goal;
  goal.gap = gap;
  Search search(problem, std::move(goal), runtime);
  search.run(budget);
  return search.result();
}

}  // namespace leapwise
