#include "stepwise/swaps.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include "stepwise/moves.hpp"

namespace leapwise {
namespace {

// The squares of each column that could enter alone, and -inf for the rest. Empty if some wider
// move could also add just one to the size, which the tableau would miss.
Buffer<double> open_columns(Walker& walker) {
  const Terms& rules = walker.rules;
  const std::vector<double>& squares = walker.factor.residuals().squares;
  Buffer<double> open(padded(walker.triangle.p), -std::numeric_limits<double>::infinity());
  for (int t = 0; t < rules.count(); ++t) {
    if (walker.holds(t) || (rules.has_rules() && !walker.may_enter(t, 1))) continue;
    const int j = rules.columns(t)[0];
    if (rules.width(t) == 1 && (rules.needs(t).empty() || walker.entering_with(t).size() == 1))
      open[j] = squares[j];
    else if (walker.try_adding(walker.entering_with(t)).df < 2)
      return {};
  }
  return open;
}

}  // namespace

// Dropping place i, with coefficient b and variance h, frees one direction. A column with tableau
// entry t then has t²/h more squares, and t b/h more product with the response.
std::vector<Neighbour> best_swaps(Walker& walker) {
  const Terms& rules = walker.rules;
  UpdatedFactor& factor = walker.factor;
  const double rss = walker.rss();
  if (rss == 0) return {};
  const Buffer<double> open = open_columns(walker);
  const int length = static_cast<int>(open.size());
  Buffer<double> products(length);
  std::copy_n(factor.residuals().products.begin(), std::min(length, walker.triangle.p),
              products.begin());
  const std::vector<double>& coef = factor.coef();

  // A model with no room for another term can change its size only by an exchange.
  const bool is_full =
      rules.limits_count() && rules.has_groups() && std::ssize(walker.terms()) == rules.max_terms();
  Subset tried_in_full;
  int out = -1, in = -1;
  double least = std::numeric_limits<double>::infinity();
  for (int t : walker.terms() | std::views::reverse) {
    if (!walker.may_leave(t)) continue;
    const int i = walker.lone_place(t);
    if (i < 0 || open.empty() || is_full || !rules.needed_by(t).empty() ||
        !rules.rivals(t).empty()) {
      tried_in_full.push_back(t);
      continue;
    }
    const double* row = factor.tableau()[i].data();
    const double freed = 1 / factor.variances()[i];
    double gain;
    const int j = LEAPWISE_DISPATCH(walker.runtime.target, best_exchange)(
        products.data(), open.data(), row, coef[i] * freed, freed, rank_squares, length, &gain);
    const double after = rss + coef[i] * coef[i] * freed - gain;
    if (j >= 0 && after < least)
      std::tie(least, out, in) = std::tuple(after, t, rules.of_column(j));
  }

  std::vector<Neighbour> best;
  if (out >= 0)
    best.push_back({exchanged(walker.terms(), {&out, 1}, {&in, 1}), walker.size(), least});
  // The tableau cannot score a term that has several columns, spans a dependent column or is named
  // in a rule. Each of those really leaves, and then comes back.
  for (int t : tried_in_full) {
    if (walker.runtime.stopped()) break;
    const Subset leaving = walker.leaving_with(t);
    walker.drop(leaving);
    for (const Move& move : additions(walker)) {
      const int size = walker.size() + move.df;
      auto same = std::ranges::find(best, size, &Neighbour::size);
      if (same != best.end() && !improves(move.rss, same->rss)) continue;
      if (same == best.end()) same = best.emplace(same);
      *same = {exchanged(walker.terms(), {}, walker.entering_with(move.term)), size, move.rss};
    }
    walker.add(leaving);
  }
  return best;
}

// Each swap must beat the least RSS so far. Dropping idle terms can raise the RSS by rounding, and
// the same swap would otherwise win it back for ever.
void swap_while_improving(Walker& walker) {
  double rss = walker.rss();
  while (!walker.runtime.stopped()) {
    const int size = walker.size();
    const std::vector<Neighbour> swaps = best_swaps(walker);
    const auto best = std::ranges::find(swaps, size, &Neighbour::size);
    if (best == swaps.end() || !improves(best->rss, rss)) return;
    const Subset before = walker.terms();
    walker.become(best->terms);
    if (walker.size() != size || !improves(walker.rss(), rss)) return walker.become(before);
    rss = walker.rss();
    walker.drop_idle_terms();
    rss = std::min(rss, walker.rss());
  }
}

}  // namespace leapwise
