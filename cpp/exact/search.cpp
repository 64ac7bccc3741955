#include "exact/search.hpp"

#include <algorithm>
#include <cmath>

#include "exact/contenders.hpp"
#include "exact/equivalents.hpp"
#include "exact/first_pieces.hpp"
#include "exact/full_model.hpp"
#include "exact/orthogonal.hpp"
#include "model/relations.hpp"
#include "search/decisions.hpp"
#include "search/standings.hpp"

namespace leapwise {
namespace {

// From so many columns on, the nodes that good first models save outweigh a local search.
constexpr int least_columns_seeded = 48;
// Scanning the pairs of wide data is one step, which takes seconds from so many products on. Where
// so many sizes are wanted, the search may well be hopeless, and should be judged before that step.
constexpr double products_of_long_step = 4e10;
constexpr int least_sizes_judged_first = 16;

}  // namespace

Search::Search(const Problem& problem, Goal goal, Runtime& runtime)
    : Search(problem, std::move(goal), runtime, Dependence(problem, runtime)) {}

Search::Search(const Problem& problem, Goal goal, Runtime& runtime, Dependence dependence)
    : TreeSearch(scope_of(problem, dependence, runtime.target), std::move(goal), runtime),
      problem_(problem),
      dependence_(std::move(dependence)),
      judge_(problem_, board_, runtime.target) {
  if (problem.terms.has_groups() || problem.terms.has_rules()) rule_out_unreachable_sizes();
  if (dependence_.rank < problem.triangle.p || !dependence_.left_out.empty()) cut_first_pieces();
  if (problem.terms.has_groups())
    set_pieces(split_on_wide_terms(pieces(), problem.terms, dependence_));
}

TreeSearch::Scope Search::scope_of(const Problem& problem, const Dependence& dependence,
                                   Target target) {
  const int p = problem.triangle.p;
  const int max_size = std::min({problem.max_size, dependence.rank - dependence.blur.rank_lost,
                                 largest_allowed_size(problem.triangle, problem.terms, target)});
  return {
      .terms = problem.terms.count(),
      .columns = p,
      .min_size = problem.min_size,
      .max_size = max_size,
      .exact_loss = exact_rss(problem.triangle),
      .largest_loss = 2,  // an RSS is at most 1 but for rounding
      .is_worth_seeding = p >= least_columns_seeded && max_size > 2 && !problem.terms.has_groups(),
      .has_long_steps = !problem.triangle.upper && max_size >= least_sizes_judged_first &&
                        0.5 * p * p * problem.triangle.rows >= products_of_long_step};
}

void Search::rule_out_unreachable_sizes() {
  const int overcount = dependence_.blur.overcount;
  const std::vector<int> widths = Redundancy::none(problem_.terms).least_width;
  Decisions decisions(problem_.terms, dependence_.redundancy);
  const auto reachable = decisions.reachable(widths, board_.max_size + overcount);
  for (int size = 0; size <= board_.max_size; ++size)
    if (std::ranges::max(reachable.subspan(size, overcount + 1)) == 0) board_.rule_out(size);
}

// Where columns are dependent, all models of full rank tie. Alone, that size is quickly searched.
void Search::cut_first_pieces() {
  auto [full, rest] = split_off_size(pieces(), dependence_.rank);
  rest.insert(rest.end(), full.begin(), full.end());
  for (Piece& piece : rest) piece.excluded = dependence_.left_out;
  set_pieces(std::move(rest));
}

std::unique_ptr<Explorer> Search::make_explorer() {
  if (auto own = make_orthogonal_explorer(problem_, dependence_, board_, runtime_)) return own;
  return LEAPWISE_DISPATCH(runtime_.target, make_tree_explorer)(
      {problem_, dependence_, board_, runtime_, bounds_used, commons_});
}

// By size, a bound on the models that rounding may hide from the tree. Empty if there are none.
std::vector<double> Search::undecidable_bounds() {
  const Blur& blur = dependence_.blur;
  // In wide data, columns that are counted in vain fill the rank, and hide the largest models.
  const int hidden = problem_.triangle.upper ? 0 : blur.overcount - blur.missed;
  if (!blur.is_undecidable && blur.turn == 0 && hidden == 0) return {};
  const double least = blur.is_undecidable ? least_possible_rss(problem_.triangle) : infinity;
  std::vector<double> bounds(board_.max_size + 1, least);
  for (const Entry& entry : board_.entries()) {
    const int size = entry.model.size();
    const double length = std::sqrt(entry.model.loss);
    if (size == dependence_.rank && is_visible_turn(blur.turn, length))
      bounds[size] = std::min(bounds[size], std::pow(std::max(0.0, length - blur.turn), 2));
  }
  for (int size = std::max(dependence_.rank - hidden + 1, 0); size <= board_.max_size; ++size)
    bounds[size] = 0;
  bounds[0] = infinity;
  return bounds;
}

ExactResult Search::result() {
  std::vector<double> unsearched = unsearched_bounds();
  if (!offer_equivalents(problem_, dependence_, board_, judge_, unsearched, runtime_))
    for (const Entry& entry : board_.entries()) {
      double& bound = unsearched[entry.model.size()];
      bound = std::min(bound, entry.model.loss);
    }
  Standings standings = standings_of(board_, unsearched, undecidable_bounds(), problem_.triangle.p);
  if (!standings.is_proved())
    standings.raise_bounds(full_model_bound(dependence_, runtime_.target));
  return {selection_of(std::move(standings.models)), seconds_needed(),
          std::move(standings.open_sizes)};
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
