#include "stepwise/moves.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <tuple>

namespace leapwise {
namespace {

// Maintained vectors give an RSS to well within this share of the present one.
constexpr double screening_share = 1e-8;
// The relative error of a maintained variance.
constexpr double variance_error = 1e-11;

// Among ties the move offered first stays.
void offer(std::vector<Move>& best, const Move& move, double error) {
  const auto same = std::ranges::find(best, move.df, &Move::df);
  if (same == best.end())
    best.push_back(move);
  else if (move.rss < same->rss - error)
    *same = move;
  else if (move.rss <= same->rss + error)
    same->tied = true;
}

void offer_removal(std::vector<Move>& best, Walker& walker, int t, Trial trial, double unit_error) {
  const double error = 2 * unit_error + variance_error * std::abs(trial.rss - walker.rss());
  offer(best, {t, -trial.df, trial.rss}, trial.rss == 0 ? 0 : error);
}

}  // namespace

// Single columns are screened by their maintained gains. Only a close call is settled by trials.
std::vector<Move> additions(Walker& walker) {
  const Terms& rules = walker.rules;
  const auto& [squares, products] = walker.factor.residuals();
  const double rss = walker.rss(), margin = screening_share * rss;
  struct Candidate {
    int term;
    double gain, coef;
  };
  constexpr double unscreened = std::numeric_limits<double>::infinity();
  std::vector<Candidate> shortlist;
  double best_gain = 0;
  for (int t = 0; t < rules.count(); ++t) {
    if (walker.holds(t) || (rules.has_rules() && !walker.may_enter(t))) continue;
    if (rules.width(t) > 1 ||
        !std::ranges::all_of(rules.needs(t), [&](int u) { return walker.holds(u); })) {
      shortlist.push_back({t, unscreened, 0});
      continue;
    }
    const int j = rules.columns(t)[0];
    if (squares[j] <= rank_squares) continue;
    const double coef = products[j] / squares[j], gain = rss == 0 ? 0 : coef * products[j];
    if (gain < best_gain - margin) continue;
    best_gain = std::max(best_gain, gain);
    shortlist.push_back({t, gain, coef});
  }
  if (walker.runtime.stopped()) return {};
  std::erase_if(shortlist, [&](const Candidate& c) { return c.gain < best_gain - margin; });
  if (shortlist.size() == 1 && shortlist[0].gain < rss / 2)
    return {{shortlist[0].term, 1, rss - best_gain}};

  std::vector<Move> best;
  int exact_singles = 0;  // after the winner and one tie, no more need be tried
  for (const auto& [t, gain, coef] : shortlist) {
    if (gain != unscreened && exact_singles > 1) continue;
    if (walker.runtime.stopped()) return {};
    const Trial trial = walker.try_adding(walker.entering_with(t));
    exact_singles += trial.df == 1 && trial.rss == 0;
    if (trial.df > 0)
      offer(best, {t, trial.df, trial.rss}, 2 * walker.error(trial.rss, coef * coef));
  }
  return best;
}

std::vector<Move> removals(Walker& walker) {
  const std::vector<double>& variances = walker.factor.variances();
  const std::vector<double>& coef = walker.factor.coef();
  const double rss = walker.rss(), error = walker.error(rss);
  std::vector<Move> best;
  for (int t : walker.terms() | std::views::reverse) {
    if (!walker.may_leave(t)) continue;
    const int i = walker.lone_place(t);
    const Trial trial = i >= 0 ? Trial{1, exact_as_zero(rss + coef[i] * coef[i] / variances[i])}
                               : walker.try_dropping(walker.leaving_with(t));
    offer_removal(best, walker, t, trial, error);
  }
  return best;
}

std::vector<Move> rival_removals(Walker& walker) {
  const Terms& rules = walker.rules;
  std::vector<Move> best;
  for (int t : walker.terms() | std::views::reverse)
    if (std::ranges::any_of(rules.rivals(t), [&](int rival) { return walker.holds(rival); }) &&
        !std::ranges::binary_search(rules.forced(), t))
      offer_removal(best, walker, t, walker.try_dropping(walker.leaving_with(t)),
                    walker.error(walker.rss()));
  return best;
}

FTest test_of(const Move& move, Walker& walker, double freedom) {
  if (move.df > 0) return {walker.rss(), move.rss, move.df, freedom - walker.size() - move.df};
  return {move.rss, walker.rss(), -move.df, freedom - walker.size()};
}

// Where p-values are equal, as beside an exact fit, the change in RSS for each column decides, and
// then the smaller size.
std::optional<Move> best_by_p_value(const std::vector<Move>& moves, Walker& walker,
                                    double freedom) {
  if (moves.empty()) return std::nullopt;
  if (moves.size() == 1) return moves[0];
  return std::ranges::min(moves, {}, [&](const Move& move) {
    const double log_p = test_of(move, walker, freedom).log_p();
    const double change = (move.rss - walker.rss()) / std::max(std::abs(move.df), 1);
    return std::tuple(move.df != 0, move.df > 0 ? log_p : -log_p, change, move.df);
  });
}

Subset make(const Move& move, Walker& walker) {
  const bool enters = !walker.holds(move.term);
  Subset terms = enters ? walker.entering_with(move.term) : walker.leaving_with(move.term);
  enters ? walker.add(terms) : walker.drop(terms);
  return terms;
}

}  // namespace leapwise
