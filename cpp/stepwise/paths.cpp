#include "stepwise/paths.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "model/relations.hpp"
#include "stepwise/greedy.hpp"
#include "stepwise/swaps.hpp"

namespace leapwise {
namespace {

void prove(Choice& choice) {
  choice.proved = true;
  choice.rss_bound = choice.fit.least_rss();
}

Choice choice_of(Walker& walker, double rss_bound) {
  Choice choice{walker.fit(), false, false, rss_bound};
  if (choice.fit.rss <= rss_bound && !choice.fit.close_call) prove(choice);
  choice.rss_bound = std::min(choice.rss_bound, choice.fit.least_rss());
  return choice;
}

// A ridge leaves only the relations among the forced columns, and those within a term.
std::vector<Relation> relations_despite_ridge(Walker& walker) {
  const Terms& rules = walker.rules;
  std::vector<int> forced;
  for (int t : rules.forced()) std::ranges::copy(rules.columns(t), std::back_inserter(forced));
  std::ranges::sort(forced);
  std::vector<Relation> relations = relations_among(walker.triangle, forced, walker.runtime);
  for (int t = 0; t < rules.count(); ++t)
    if (rules.width(t) > 1 && walker.triangle.is_penalised(rules.columns(t)[0]))
      std::ranges::move(relations_among(walker.triangle, rules.columns(t), walker.runtime),
                        std::back_inserter(relations));
  return relations;
}

// Whether some relation among the columns is of this kind. Wide data that are too costly to
// search for relations are judged by the columns that the walker has met.
template <class IsOfKind>
bool has_relation(Walker& walker, IsOfKind is_of_kind) {
  constexpr double most_work = 1e5;  // rows² × columns; more would slow small forward paths
  const Triangle& triangle = walker.triangle;
  if (walker.met_doubt()) return true;
  if (triangle.ridge > 0 && !is_clearly_independent(triangle))
    return std::ranges::any_of(relations_despite_ridge(walker), is_of_kind);
  if (!triangle.upper && double(triangle.rows) * triangle.rows * triangle.p > most_work)
    return false;
  return std::ranges::any_of(relations_among(triangle, walker.runtime), is_of_kind);
}

// The walker's model spans all the columns. Beside a nearly exact fit, even the rounding of a plain
// relation shows in the RSS.
bool equal_spans_fit_equally(Walker& walker) {
  const double length = std::sqrt(walker.rss());
  return !has_relation(walker, [=](const Relation& relation) {
    return !relation.is_plain || (length > 0 && is_visible_turn(relation.turn, length));
  });
}

// False where a column of a forced, needed or wide term may lose its slope to a blurred dependency.
// Models of many terms may then have a small size.
bool sizes_follow_terms(Walker& walker) {
  return walker.rules.are_all_free() || !has_relation(walker, [](const Relation& relation) {
           return relation.may_be_blurred || (relation.is_exact && !relation.is_plain);
         });
}

// True if the model spans every column, so that no other can do better.
bool spans_all(Walker& walker) {
  if (walker.size() == walker.triangle.p) return true;
  const std::vector<double>& squares = walker.factor.residuals().squares;
  for (int j = 0; j < walker.triangle.p; ++j)
    if (walker.factor.place(j) < 0 && squares[j] > rank_squares) return false;
  return equal_spans_fit_equally(walker) && !walker.runtime.stopped();
}

}  // namespace

// Each size starts from the better of the path's model and the last size's model plus a term.
void add_swaps(Selection& path, const Problem& problem, Runtime& runtime) {
  Walker walker(problem, runtime);
  for (Choice& choice : path) {
    if (runtime.stopped()) return;
    const int size = choice.fit.size();
    if (!choice.proved) {
      step_forward(walker, size);
      if (walker.size() == size) swap_while_improving(walker);
    }
    if (walker.size() != size || improves(choice.fit.rss, walker.rss()) || choice.proved) {
      walker.become(choice.fit.terms);
      if (!choice.proved) swap_while_improving(walker);
    }
    if (improves(walker.rss(), choice.fit.rss)) {
      Choice swapped = choice_of(walker, choice.rss_bound);
      if (swapped.fit.size() == size && swapped.fit.rss < choice.fit.rss)
        choice = std::move(swapped);
    }
    runtime.progress.done += 1;
  }
}

Selection forward_path(const Problem& problem, bool swap, Runtime& runtime) {
  Walker walker(problem, runtime);
  const int base = walker.size();
  if (base > problem.max_size || !problem.terms.allows(walker.terms())) return {};
  const double room = problem.triangle.ridge > 0 ? problem.triangle.p : std::ceil(problem.freedom);
  const int limit = static_cast<int>(std::min<double>(problem.max_size, room));
  const double bound = least_possible_rss(problem.triangle);
  runtime.progress.total = std::min(limit, problem.triangle.p) * (swap ? 2 : 1);

  Selection path{choice_of(walker, bound)};
  walker.factor.residuals();
  const bool proves_first = sizes_follow_terms(walker);
  if (proves_first || base == 0) prove(path[0]);
  while (!runtime.stopped()) {
    const std::optional<Move> move = step_forward(walker, limit);
    if (!move) break;
    path.push_back(choice_of(walker, bound));
    // The first step compares every model with one more column than is forced.
    if (walker.size() == base + 1 && proves_first && !walker.met_doubt()) {
      prove(path.back());
      path.back().tied = move->tied;
    }
    runtime.progress.done = walker.size();
  }
  if (!path.back().proved && walker.size() == path.back().fit.size() && spans_all(walker))
    prove(path.back());
  if (swap) add_swaps(path, problem, runtime);
  std::erase_if(path, [&](const Choice& c) { return c.fit.size() < problem.min_size; });
  return path;
}

Selection backward_path(const Problem& problem, Runtime& runtime) {
  Walker walker(problem, runtime);
  const int base = walker.size();
  if (!problem.terms.allows(walker.terms())) return {};
  start_full(walker, problem.max_size);
  const int full = walker.size();
  const bool is_best = full == problem.triangle.p || equal_spans_fit_equally(walker);
  const double bound = is_best ? walker.fit().least_rss() : least_possible_rss(problem.triangle);
  // Only then does every model that is one column short of full lie one step from it.
  const bool is_independent = full == problem.triangle.p && problem.terms.allows(walker.terms());
  runtime.progress.total = full - std::max(base, problem.min_size);

  while (!runtime.stopped()) {
    const std::optional<Move> move = needed_removal(walker);
    if (!move) break;
    make(*move, walker);
  }
  Selection path;
  for (std::optional<Move> move = Move{}; move && !runtime.stopped();
       move = step_backward(walker, problem.min_size)) {
    const int size = walker.size();
    runtime.progress.done = full - size;
    if (size > problem.max_size || size < problem.min_size) continue;
    path.push_back(choice_of(walker, bound));
    if ((size == full && is_best) || (size == base && (base == 0 || sizes_follow_terms(walker))))
      prove(path.back());
    if (size == full - 1 && is_independent && !walker.met_doubt()) {
      prove(path.back());
      path.back().tied = move->tied;
    }
  }
  std::ranges::reverse(path);
  return path;
}

// Each choice keeps its terms, columns and coefficients: half a square of 16-byte entries.
double path_bytes(const Triangle& triangle, int steps, bool swap) {
  return UpdatedFactor::bytes(triangle, steps, swap) + 8.0 * steps * steps;
}

}  // namespace leapwise
