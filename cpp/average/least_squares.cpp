#include "average/least_squares.hpp"

#include <algorithm>
#include <numeric>

#include "average/chain.hpp"
#include "average/walk.hpp"
#include "exact/contenders.hpp"
#include "factor/factor.hpp"
#include "stepwise/improve.hpp"
#include "stepwise/paths.hpp"

namespace leapwise {
namespace {

// The forward path to the seed first goes this far, and then twice as far while its end is likely.
// More would cost sparse problems time, and less would cost dense ones more paths.
constexpr int first_path_length = 64;
// Up to this many columns the path makes swaps, which find a likelier seed but take longer.
constexpr int most_for_swaps = 64;
// A slope is centred once its square is this many times its variance, which would cost six digits.
// Less would keep more columns out of the fast sum.
constexpr double centring_ratio = 1e6;
// Up to this many columns, a backward path is cheap enough to order the terms. With fewer terms
// than the second figure a sum skips nothing, so their order does not matter.
constexpr int most_for_backward = 128, least_for_care = 19;

}  // namespace

LeastSquaresSpace::LeastSquaresSpace(const Problem& given, Weighing tables, int kept,
                                     Runtime& runtime, const std::optional<Subset>& start)
    : ModelSpace(given, std::move(tables), kept, false, runtime),
      gram(triangle, runtime.target),
      precedence_(terms.count()),
      centre_(triangle.p) {
  Runtime quiet(runtime, runtime.threads);  // so that this reports no progress
  find_seed(start, quiet);
  throw_if_stopped(runtime);
  if (seed_) find_centre(runtime.target);
}

void LeastSquaresSpace::find_seed(const std::optional<Subset>& start, Runtime& runtime) {
  Fitter fitter(triangle, terms, runtime.target);
  int seed_size = 0;
  const auto offer = [&](const Fit& fit) {
    const double weight = log_weight(fit);
    if (weight <= (seed_ ? seed_->log_weight : -infinity)) return;
    if (!terms.allows(fit.terms) || fitter.has_idle_term(fit)) return;
    seed_ = {weight, fit.terms};
    seed_size = fit.size();
  };
  const Fit forced = fitter.fit(terms.forced());
  offer(forced);
  if (start) offer(fitter.fit(*start));
  Problem path = problem;
  path.min_size = 0;
  for (int length = std::max(problem.min_size, forced.size()) + first_path_length;; length *= 2) {
    path.max_size = std::min(length, problem.max_size);
    std::ranges::fill(precedence_, 0);
    for (const Choice& step : forward_path(path, triangle.p <= most_for_swaps, runtime)) {
      for (int t : step.fit.terms) ++precedence_[t];
      offer(step.fit);
    }
    if (length >= problem.max_size || (seed_ && 4 * seed_size < 3 * length)) break;
  }
  if (seed_) return;
  for (Subset& subset : improve(problem, runtime)) offer(fitter.fit(subset));
}

void LeastSquaresSpace::find_centre(Target target) {
  const Fit fit = Fitter(triangle, terms, target).fit(seed_->terms);
  const int size = fit.size();
  const double variance = weighing.variance[size] * loss(fit.rss);
  Factor factor(target);
  factor.load(triangle.with_noise_times(0), fit.columns);
  for (int i = 0; i < size; ++i) factor.eliminate(i);
  std::vector<double> ratios(size), column(size);  // the diagonal of inverse(X'X)
  for (int k = 0; k < factor.rank(); ++k) {
    factor.invert_column(0, k, column.data());
    for (int i = 0; i <= k; ++i) ratios[i] += column[i] * column[i];
  }
  for (int i = 0; i < size; ++i)
    if (fit.coef[i] * fit.coef[i] > centring_ratio * variance * ratios[i]) {
      centred_.push_back(fit.columns[i]);
      centre_[fit.columns[i]] = fit.coef[i];
    }
}

Selection LeastSquaresSpace::rank(const std::vector<WeighedModel>& models, Target target) const {
  Fitter fitter(triangle, terms, target);
  return selection_of(
      ranked(models, [&](const Subset& model) { return contender_of(fitter.fit(model)); }));
}

std::vector<int> LeastSquaresSpace::strongest_first(bool with_care, Runtime& runtime) const {
  std::vector<int> precedence = precedence_;
  if (const int p = triangle.p;
      with_care && p <= most_for_backward && p < triangle.rows && p < problem.freedom) {
    Problem whole = problem;
    whole.min_size = 0;
    whole.max_size = p;
    Runtime quiet(runtime, 1);
    std::ranges::fill(precedence, 0);
    for (const Choice& step : backward_path(whole, quiet))
      for (int t : step.fit.terms) ++precedence[t];
  }
  std::vector<int> order = first_positions(terms.count());
  std::ranges::stable_sort(order, std::greater(), [&](int t) { return precedence[t]; });
  return order;
}

// Whether the term must be decided before the columns that are summed in bulk.
bool LeastSquaresSpace::is_awkward(int t) const {
  return terms.width(t) > 1 || !terms.needed_by(t).empty() || !terms.rivals(t).empty() ||
         centre_[terms.columns(t)[0]] != 0 || (triangle.p < triangle.rows && term_may_depend(t));
}

// The terms that explain most go first, so that the bounds tighten early.
std::vector<int> LeastSquaresSpace::order_terms(Runtime& runtime) const {
  std::vector<int> order = strongest_first(terms.count() >= least_for_care, runtime);
  std::ranges::stable_partition(order, [&](int t) { return is_awkward(t); });
  return order;
}

double LeastSquaresSpace::work_of_all(std::span<const int> order) const {
  constexpr std::ptrdiff_t bulk_enough = 12;  // these leave nothing to speak of to the nodes
  const auto in_bulk =
      std::min(std::ranges::count_if(order, [&](int t) { return !is_awkward(t); }), bulk_enough);
  const auto count = [&](std::span<const int> some) {
    const std::vector<double> ways = count_by_size(some);
    return std::accumulate(ways.begin(), ways.end(), 0.0);
  };
  return count(order.first(order.size() - in_bulk)) * work_alone + count(order) * work_in_bulk;
}

std::optional<SumOutcome> LeastSquaresSpace::sum(const std::vector<int>& order, const Pass& pass,
                                                 const SumTask& task, double deadline,
                                                 Runtime& runtime) const {
  return LEAPWISE_DISPATCH(runtime.target, sum_task)(*this, order, pass, task, deadline, runtime);
}

std::unique_ptr<Chain> LeastSquaresSpace::make_chain(Random random, Runtime& runtime) const {
  return LEAPWISE_DISPATCH(runtime.target, swept_chain)(*this, random, runtime);
}

ModelSpace::ChainMaker LeastSquaresSpace::chain_maker(Random, double, Runtime& runtime) const {
  return [this, &runtime](Random own) { return make_chain(own, runtime); };
}

}  // namespace leapwise
