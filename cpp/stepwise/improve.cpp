#include "stepwise/improve.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "stepwise/greedy.hpp"
#include "stepwise/hurried_path.hpp"
#include "stepwise/swaps.hpp"

namespace leapwise {
namespace {

// Work is counted in entries of a matrix that are read. A typical machine reads so many a second.
constexpr double entries_per_second = 2e9;
// A step that cannot pause may overrun a deadline by this many seconds.
constexpr double overrun = 0.02;
// The forward path is finished past the deadline if that is at most this much work, and goes so
// many steps in any case. Less would keep time better, and more would give better models.
constexpr double most_work_to_finish = 4e8;
constexpr int least_exact_steps = 32;
// Where a move reads more entries than this, the first call ends with the forward path: a search
// that the bounds make short would spend most of its time on more.
constexpr double most_entries_polished_first = 1e6;
// A fresh fit is dear beyond this many rows times its size squared. Lower values save time where
// there are many sizes, and higher ones keep more figures free of the rounding of a long walk.
constexpr double dear_fit = 4e6;
// The backward path costs p³ however few sizes are wanted. So until a search has proved long, it is
// taken only where the sizes are at least one in so many columns.
constexpr int columns_per_size = 5;
// Swaps keep a row of p numbers for each column of the model, and no more than this in all.
constexpr double most_tableau_entries = 3e7;
// A score can dip again after it has risen, so sizes count up to this multiple of the best, and so
// many more.
constexpr int reach_factor = 2, reach_beyond = 16;

int size_limit(const Problem& problem) {
  const Triangle& triangle = problem.triangle;
  const int rank = triangle.ridge > 0 ? triangle.p : std::min(triangle.p, triangle.rows);
  return problem.terms.allows(problem.terms.forced()) ? std::clamp(problem.max_size, -1, rank) : -1;
}

// Whether each move reads all the columns. Those of a triangle are otherwise rotated in place.
bool reads_all(const Triangle& triangle) { return !triangle.upper || triangle.ridge > 0; }

bool is_slow_to_read(const Triangle& triangle) {
  return reads_all(triangle) && double(triangle.rows) * triangle.p > most_entries_polished_first;
}

// The most columns that enter at once: those of a term, or the forced ones.
int widest_move(const Terms& terms) {
  int widest = 1;
  for (int t : terms.forced()) widest += terms.width(t);
  for (int t = 0; t < terms.count(); ++t) widest = std::max(widest, terms.width(t));
  return widest;
}

}  // namespace

LocalSearch::LocalSearch(const Problem& problem, Score score, Runtime& runtime)
    : problem_(problem),
      score_(std::move(score)),
      runtime_(runtime),
      limit_(size_limit(problem)),
      widest_move_(widest_move(problem.terms)),
      has_bound_terms_(problem.terms.has_groups() || problem.terms.has_rules()),
      sizes_(limit_ + 1) {}

bool LocalSearch::run(double deadline, bool one_will_do) {
  if (limit_ < 0) return false;
  // The paths and the polishing both get time, since either may take all that there is.
  const double halfway = (runtime_.seconds() + deadline) / 2;
  if (path_ == Path::unstarted) {
    begin(deadline, one_will_do);
    if (!has_bound_terms_ && is_slow_to_read(problem_.triangle)) return true;
  } else if (path_ == Path::done && !std::exchange(has_been_backward_, true)) {
    path_ = Path::before_backward;
  }
  walk_paths(halfway);
  polish(deadline);
  walk_paths(deadline);
  polish(deadline);
  if (!has_time(deadline)) return true;
  walker_.reset();
  return false;
}

bool LocalSearch::has_time(double deadline) const {
  return !runtime_.stopped() && runtime_.seconds() < deadline;
}

double LocalSearch::affordable_work(double deadline) const {
  return entries_per_second * (std::max(deadline - runtime_.seconds(), 0.0) + overrun);
}

bool LocalSearch::is_dear(int size) const {
  return double(size) * size * problem_.triangle.rows > dear_fit;
}

// Keeping the best model of each size, and the offers that may beat it.

int LocalSearch::reach() const {
  return winner_ < 0 ? limit_ : std::min(limit_, reach_factor * winner_ + reach_beyond);
}

void LocalSearch::set_best(const Subset& terms, int size, double rss) {
  Size& slot = sizes_[size];
  slot.best = {terms, rss};
  slot.fit.reset();
  slot.best_is_new = false;
  slot.explored = Explored::none;
  const bool competes =
      size >= problem_.min_size && score_.is_defined(size) && (rss > 0 || score_.exact_fits_count);
  if (competes &&
      (winner_ < 0 || score_.of(size, rss) < score_.of(winner_, sizes_[winner_].best.rss)))
    winner_ = size;
}

void LocalSearch::know(const Subset& terms, int size, double rss) {
  if (size <= limit_ && improves(rss, sizes_[size].best.rss)) set_best(terms, size, rss);
}

// Keeps the walker's model if it is the best of its size.
void LocalSearch::record(Walker& walker) {
  const int size = walker.size();
  if (size > limit_ || !improves(walker.rss(), sizes_[size].best.rss)) return;
  set_best(walker.terms(), size, walker.rss());
  sizes_[size].best_is_new = true;
  if (size >= problem_.min_size && is_dear(size)) sizes_[size].fit = walker.fit();
}

bool LocalSearch::wants(int size, double rss) const {
  return size <= limit_ && improves(rss, std::min(sizes_[size].best.rss, sizes_[size].offer.rss));
}

void LocalSearch::offer(Subset terms, int size, double rss) {
  sizes_[size].offer = {std::move(terms), rss};
  sizes_[size].offer_is_new = true;
}

void LocalSearch::offer_steps(Walker& walker) {
  const int k = walker.size();
  if (k < limit_)
    for (const auto& [t, df, rss, tied] : additions(walker))
      if (wants(k + df, rss))
        offer(exchanged(walker.terms(), {}, walker.entering_with(t)), k + df, rss);
  for (const auto& [t, df, rss, tied] : removals(walker))
    if (wants(k + df, rss))
      offer(exchanged(walker.terms(), walker.leaving_with(t), {}), k + df, rss);
}

std::vector<LocalSearch::Find> LocalSearch::take_finds() {
  std::vector<Find> finds;
  for (int k = problem_.min_size; k <= limit_; ++k) {
    Size& size = sizes_[k];
    if (std::exchange(size.best_is_new, false)) {
      finds.push_back({size.best.terms, k, std::move(size.fit)});
      size.fit.reset();
    }
    if (std::exchange(size.offer_is_new, false) && improves(size.offer.rss, size.best.rss))
      finds.push_back({size.offer.terms, k, {}, size.offer.rss / size.best.rss});
  }
  return finds;
}

// Walking the forward and backward paths.

// Each step of the forward path reads all of wide data, so one that is far too slow is left for
// later calls, and a hurried path stands in for it. On a triangle that would save nothing.
void LocalSearch::begin(double deadline, bool one_will_do) {
  const Triangle& triangle = problem_.triangle;
  path_walker_ = std::make_unique<Walker>(problem_, runtime_);
  Walker& walker = *path_walker_;
  path_ = Path::forward;
  record(walker);
  for (int steps = 0; !runtime_.stopped(); ++steps) {
    const double work_left = double(reach() - walker.size()) * triangle.rows * triangle.p;
    const bool may_hurry = one_will_do || (reads_all(triangle) && steps >= least_exact_steps);
    if (may_hurry && work_left > most_work_to_finish && runtime_.seconds() > deadline) break;
    if (!step_up(deadline)) return;
  }
  const auto goes_on = [&](Walker& hurried) {
    record(hurried);
    return hurried.size() < (one_will_do ? problem_.min_size : reach());
  };
  if (!runtime_.stopped() && goes_on(walker))
    hurried_path(problem_, walker.terms(), limit_, goes_on, runtime_);
}

// False at the end of the forward path.
bool LocalSearch::step_up(double deadline) {
  Walker& walker = *path_walker_;
  if (fills_gaps(walker, deadline)) offer_steps(walker);
  // A short path looks at its swaps as it goes, which spares a second walk if none improves.
  if (!has_bound_terms_ && limit_ <= least_exact_steps && walker.size() <= limit_ &&
      walker.terms() == sizes_[walker.size()].best.terms)
    explore(walker, walker.size(), Explored::swaps);
  if (walker.size() < reach() && step_forward(walker, limit_)) return record(walker), true;
  if (runtime_.stopped()) return false;
  has_been_backward_ = reach() > problem_.triangle.p / columns_per_size;
  path_ = has_been_backward_ ? Path::before_backward : Path::done;
  if (path_ == Path::done) path_walker_.reset();
  return false;
}

// Whether to offer the neighbours of a path's model, for the sizes that the path steps over.
bool LocalSearch::fills_gaps(const Walker& walker, double deadline) const {
  return has_bound_terms_ && walker.size() <= largest_explored(deadline) && has_time(deadline);
}

void LocalSearch::walk_paths(double deadline) {
  while (path_ == Path::forward && has_time(deadline)) step_up(deadline);
  if (path_ == Path::before_backward && has_time(deadline)) start_backward(deadline);
  while (path_ == Path::backward && has_time(deadline)) {
    record(*path_walker_);
    if (fills_gaps(*path_walker_, deadline)) offer_steps(*path_walker_);
    if (!step_backward(*path_walker_, 0)) path_ = Path::done;
  }
  if (path_ == Path::done) path_walker_.reset();
}

// It waits for a call with enough time, since the full model and its variances cannot pause.
void LocalSearch::start_backward(double deadline) {
  const Triangle& triangle = problem_.triangle;
  if (triangle.upper && std::pow(triangle.p, 3) / 2 > affordable_work(deadline)) return;
  path_ = Path::done;
  if (!triangle.upper) return;
  if (!path_walker_) path_walker_ = std::make_unique<Walker>(problem_, runtime_);
  Walker& walker = *path_walker_;
  const bool needs_freedom = walker.freedom > 0 && triangle.ridge == 0;
  if (!add_all_terms(walker, limit_, needs_freedom ? walker.freedom : infinity)) return;
  while (const std::optional<Move> move = needed_removal(walker)) make(*move, walker);
  path_ = Path::backward;
}

// Polishing, which is trying the neighbours of each size's best model.

void LocalSearch::polish(double deadline) {
  const auto last = [&] { return std::min(reach(), largest_explored(deadline)); };
  // Sweeps up and down give every size its cheap improvements before any gets its dear ones.
  for (bool goes_up = true, was_open = has_bound_terms_; std::exchange(was_open, false);
       goes_up = !goes_up)
    for (int i = 0, most = last(); i <= most; ++i) {
      const int k = goes_up ? i : most - i;
      if (!is_open(k, Explored::steps)) continue;
      if (!has_time(deadline)) return;
      work_on(k, Explored::steps, deadline);
      was_open = true;
    }
  // Each term of distance costs a move, so the nearest size that has work comes next.
  for (int k = 0, most = last(); has_time(deadline);) {
    int distance = 0;
    const auto is_next = [&](int size) {
      return size >= 0 && size <= most && is_open(size, Explored::swaps);
    };
    while (distance <= most && !is_next(k - distance) && !is_next(k + distance)) ++distance;
    if (distance > most) return;
    k += is_next(k - distance) ? -distance : distance;
    work_on(k, Explored::swaps, deadline);
    most = std::max(most, last());
  }
}

// Beyond this size, the tableau would be too large, or moving the widest term too long a step.
int LocalSearch::largest_explored(double deadline) const {
  const double entries = std::min(most_tableau_entries, affordable_work(deadline) / widest_move_);
  return static_cast<int>(std::min<double>(limit_, entries / (problem_.triangle.p + 1)));
}

bool LocalSearch::is_open(int size, Explored depth) const {
  return sizes_[size].explored < depth || improves(sizes_[size].offer.rss, sizes_[size].best.rss);
}

// Term by term, since the way may be long. False if the time ran out on it.
bool LocalSearch::move_to(const Subset& terms, double deadline) {
  Subset out, in;
  std::ranges::set_difference(walker_->terms(), terms, std::back_inserter(out));
  std::ranges::set_difference(terms, walker_->terms(), std::back_inserter(in));
  for (; !out.empty() && has_time(deadline); out.pop_back()) walker_->drop({&out.back(), 1});
  for (const int& t : in)
    if (has_time(deadline)) walker_->add({&t, 1});
  return walker_->terms() == terms;
}

void LocalSearch::work_on(int k, Explored depth, double deadline) {
  if (!walker_) walker_ = std::make_unique<Walker>(problem_, runtime_);
  Walker& walker = *walker_;
  // What is kept from the start grows step by step, whereas making it later could not pause.
  if (depth == Explored::swaps) walker.factor.tableau();
  Size& size = sizes_[k];
  if (improves(size.offer.rss, size.best.rss)) {
    if (!move_to(size.offer.terms, deadline)) return;
    size.offer = {};
    walker.drop_idle_terms();
    record(walker);
  }
  if (size.explored < depth && move_to(size.best.terms, deadline)) explore(walker, k, depth);
}

// Offers the neighbours of the walker's model, which is the best of size k.
void LocalSearch::explore(Walker& walker, int k, Explored depth) {
  if (std::exchange(sizes_[k].explored, depth) == Explored::none) offer_steps(walker);
  if (depth == Explored::swaps)
    for (auto& [terms, size, rss] : best_swaps(walker))
      if (wants(size, rss)) offer(std::move(terms), size, rss);
}

std::vector<Subset> improve(const Problem& problem, Runtime& runtime) {
  LocalSearch search(problem, {}, runtime);
  while (search.run(infinity) && !runtime.stopped()) continue;
  std::vector<Subset> subsets;
  for (LocalSearch::Find& find : search.take_finds()) subsets.push_back(std::move(find.terms));
  return subsets;
}

}  // namespace leapwise
