#include "stepwise/moves.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

namespace leapwise {
namespace {

// Maintained vectors give an RSS to well within this share of the present one, for a term of one
// column and of several. Larger shares would be safer, but lengthen the shortlist.
constexpr double screening_share = 1e-8, wide_screening_share = 1e-5;
// The relative error of a maintained variance.
constexpr double variance_error = 1e-11;
// While wide terms are screened, a stop is looked for once in so many terms.
constexpr int terms_between_checks = 256;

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

void offer_removal(std::vector<Move>& best, Walker& walker, int t, TrialFit trial,
                   double unit_error) {
  const double error = 2 * unit_error + variance_error * std::abs(trial.rss - walker.rss());
  offer(best, {t, -trial.df, trial.rss}, trial.rss == 0 ? 0 : error);
}

}  // namespace

// The maintained vectors give each term's gain, which is its fall in RSS, cheaply but roughly. The
// terms near the best of their width make a shortlist, with those that have no such estimate. A
// trial fit of each then decides, unless one column is the clear winner.
std::vector<Move> additions(Walker& walker, int room) {
  const Terms& rules = walker.rules;
  if (rules.limits_count() && std::ssize(walker.terms()) >= rules.max_terms()) return {};
  const auto& [squares, products] = walker.factor.residuals();
  if (walker.runtime.stopped()) return {};
  const double rss = walker.rss();
  struct Candidate {
    int term;
    double gain, coef;
  };
  constexpr double unscreened = std::numeric_limits<double>::infinity();
  std::vector<Candidate> shortlist;
  std::vector<double> best_gain(2);  // by width
  const auto is_beaten = [&](const Candidate& c) {
    const int width = rules.width(c.term);
    return c.gain != unscreened &&
           c.gain < best_gain[width] - (width > 1 ? wide_screening_share : screening_share) * rss;
  };
  for (int t = 0; t < rules.count(); ++t) {
    if (walker.holds(t) || (rules.has_rules() && !walker.may_enter(t))) continue;
    const int width = rules.width(t), j = rules.columns(t)[0];
    const bool alone = std::ranges::all_of(rules.needs(t), [&](int u) { return walker.holds(u); });
    Candidate c{t, unscreened, 0};
    if (alone && width == 1) {
      if (squares[j] <= rank_squares) continue;
      c.coef = products[j] / squares[j];
      c.gain = rss == 0 ? 0 : c.coef * products[j];
    } else if (alone && rss > 0) {
      if ((t + 1) % terms_between_checks == 0 && walker.runtime.stopped()) return {};
      c.gain = walker.factor.screened_gain(t, rules.columns(t)).value_or(unscreened);
      if (width >= std::ssize(best_gain)) best_gain.resize(width + 1);
    }
    if (is_beaten(c)) continue;
    if (c.gain != unscreened) best_gain[width] = std::max(best_gain[width], c.gain);
    shortlist.push_back(c);
  }
  if (walker.runtime.stopped()) return {};
  std::erase_if(shortlist, is_beaten);
  bool confirmed = true;
  for (const Candidate& c : shortlist)
    if (c.gain != unscreened && rules.width(c.term) == 1 && !walker.runtime.stopped())
      confirmed &= walker.factor.confirm(rules.columns(c.term)[0]);
  if (!confirmed) return additions(walker, room);
  // Subtracting a gain of most of the RSS would lose its digits.
  if (shortlist.size() == 1 && shortlist[0].gain < rss / 2 && rules.width(shortlist[0].term) == 1)
    return {{shortlist[0].term, 1, rss - shortlist[0].gain}};

  std::vector<Move> best;
  int exact_singles = 0;  // after the winner and one tie, no more need be tried
  for (const auto& [t, gain, coef] : shortlist) {
    if (gain != unscreened && rules.width(t) == 1 && exact_singles > 1) continue;
    if (walker.runtime.stopped()) return {};
    if (rules.width(t) > room && walker.surely_adds_more(t, room)) continue;
    const TrialFit trial = walker.try_adding(walker.entering_with(t));
    exact_singles += trial.df == 1 && trial.rss == 0;
    if (trial.df > 0)
      offer(best, {t, trial.df, trial.rss}, 2 * walker.error(trial.rss, coef * coef));
  }
  return best;
}

std::vector<Move> removals(Walker& walker) {
  const std::vector<double>& variances = walker.factor.variances();
  const std::vector<double>& coef = walker.factor.coef();
  const double rss = walker.factor.raw_rss(), error = walker.error(walker.rss());
  const bool may_stay_exact = may_be_exact(walker.triangle, rss);
  const auto without_place = [&](int i) {
    const double after = rss + coef[i] * coef[i] / variances[i];
    return TrialFit{1, may_stay_exact ? zero_if_exact(walker.triangle, after) : after};
  };
  std::vector<Move> best;
  for (int t : walker.terms() | std::views::reverse) {
    if (!walker.may_leave(t)) continue;
    const int i = walker.lone_place(t);
    const TrialFit trial = i >= 0 ? without_place(i) : walker.try_dropping(walker.leaving_with(t));
    offer_removal(best, walker, t, trial, error);
  }
  return best;
}

bool meets_rival(int t, const Walker& walker) {
  const auto is_held = [&](int rival) { return walker.holds(rival); };
  return walker.holds(t) && std::ranges::any_of(walker.rules.rivals(t), is_held) &&
         !std::ranges::binary_search(walker.rules.forced(), t);
}

std::vector<Move> rival_removals(Walker& walker) {
  std::vector<Move> best;
  for (int t : walker.terms() | std::views::reverse)
    if (meets_rival(t, walker))
      offer_removal(best, walker, t, walker.try_dropping(walker.leaving_with(t)),
                    walker.error(walker.rss()));
  return best;
}

FTest test_of(const Move& move, Walker& walker) {
  if (move.df > 0)
    return {walker.rss(), move.rss, move.df, walker.freedom - walker.size() - move.df};
  return {move.rss, walker.rss(), -move.df, walker.freedom - walker.size()};
}

}  // namespace leapwise
