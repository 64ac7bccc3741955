#include "stepwise/paths.hpp"

#include <algorithm>
#include <cmath>

#include "stepwise/greedy.hpp"
#include "stepwise/swaps.hpp"

namespace leapwise {
namespace {

bool has_rivals(const Terms& terms) {
  for (int t = 0; t < terms.count(); ++t)
    if (!terms.rivals(t).empty()) return true;
  return false;
}

// What no subset can explain: the response's own row of a full triangle.
double least_possible_rss(const Triangle& triangle) {
  if (!triangle.upper || triangle.rows <= triangle.p) return 0;
  return exact_as_zero(std::pow(triangle.response()[triangle.p], 2));
}

void prove(Choice& choice) {
  choice.proved = true;
  choice.rss_bound = choice.fit.rss;
}

Choice choice_of(Walker& walker, double rss_bound) {
  Choice choice{walker.fit(), false, false, rss_bound};
  if (choice.fit.rss <= rss_bound) prove(choice);
  return choice;
}

// A model whose rank depends on the order of its columns is left off the path.
bool extend(Selection& path, Walker& walker, double rss_bound) {
  Choice choice = choice_of(walker, rss_bound);
  if (choice.fit.size() != walker.size()) return false;
  path.push_back(std::move(choice));
  return true;
}

// True if the model spans every column, so that no other can do better.
bool spans_all(Walker& walker) {
  if (walker.size() == walker.triangle.p) return true;
  const std::vector<double>& squares = walker.factor.residuals().squares;
  for (int j = 0; j < walker.triangle.p; ++j)
    if (walker.factor.place(j) < 0 && squares[j] > rank_squares) return false;
  return !walker.runtime.stopped();
}

// Each size starts from the better of the path's model and the last size's model plus a term.
void add_swaps(Selection& path, const Problem& problem, double freedom, Runtime& runtime) {
  Walker walker(problem, runtime);
  for (Choice& choice : path) {
    if (runtime.stopped()) return;
    const int size = choice.fit.size();
    if (!choice.proved) {
      step_forward(walker, freedom, size);
      if (walker.size() == size) swap_to_rest(walker);
    }
    if (walker.size() != size || improves(choice.fit.rss, walker.rss()) || choice.proved) {
      walker.become(choice.fit.terms);
      if (!choice.proved) swap_to_rest(walker);
    }
    if (improves(walker.rss(), choice.fit.rss)) {
      Choice swapped = choice_of(walker, choice.rss_bound);
      if (swapped.fit.size() == size && swapped.fit.rss < choice.fit.rss)
        choice = std::move(swapped);
    }
    runtime.progress.done += 1;
  }
}

}  // namespace

Selection forward_path(const Problem& problem, double freedom, bool swap, Runtime& runtime) {
  Walker walker(problem, runtime);
  const int base = walker.size();
  if (base > problem.max_size || !problem.terms.allows(walker.terms())) return {};
  const int limit = static_cast<int>(std::min<double>(problem.max_size, std::ceil(freedom)));
  const double bound = least_possible_rss(problem.triangle);
  runtime.progress.total = std::min(limit, problem.triangle.p) * (swap ? 2 : 1);

  Selection path{choice_of(walker, bound)};
  prove(path[0]);
  while (!runtime.stopped()) {
    const std::optional<Move> move = step_forward(walker, freedom, limit);
    if (!move) break;
    if (!extend(path, walker, bound)) continue;
    // The first step compares every model with one more column than is forced.
    if (walker.size() == base + 1) {
      prove(path.back());
      path.back().tied = move->tied;
    }
    runtime.progress.done = walker.size();
  }
  if (!path.back().proved && walker.size() == path.back().fit.size() && spans_all(walker))
    prove(path.back());
  if (swap) add_swaps(path, problem, freedom, runtime);
  std::erase_if(path, [&](const Choice& c) { return c.fit.size() < problem.min_size; });
  return path;
}

Selection backward_path(const Problem& problem, double freedom, Runtime& runtime) {
  Walker walker(problem, runtime);
  const int base = walker.size();
  if (!problem.terms.allows(walker.terms())) return {};
  start_full(walker, freedom);
  const int full = walker.size();
  const double bound = walker.rss();
  // Only then does every model that is one column short of full lie one step from it.
  const bool is_independent = full == problem.triangle.p && !has_rivals(problem.terms);
  runtime.progress.total = full - std::max(base, problem.min_size);

  while (!runtime.stopped()) {
    const std::optional<Move> move = needed_removal(walker, freedom);
    if (!move) break;
    make(*move, walker);
  }
  Selection path;
  for (std::optional<Move> move = Move{}; move && !runtime.stopped();
       move = step_backward(walker, freedom, problem.min_size)) {
    const int size = walker.size();
    runtime.progress.done = full - size;
    if (size > problem.max_size || size < problem.min_size || !extend(path, walker, bound))
      continue;
    if (size == full || size == base) prove(path.back());
    if (size == full - 1 && is_independent) {
      prove(path.back());
      path.back().tied = move->tied;
    }
  }
  std::ranges::reverse(path);
  return path;
}

}  // namespace leapwise
