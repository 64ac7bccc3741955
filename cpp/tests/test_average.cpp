// Exact sums and samples of models against fresh fits of every subset, on one thread and several.
#include <algorithm>
#include <cmath>

#include "average/exact_sum.hpp"
#include "average/least_squares.hpp"
#include "average/sampler.hpp"
#include "tests/check.hpp"
#include "tests/problems.hpp"

using namespace leapwise;

namespace {

// The weights of BIC for so many rows.
Weighing by_bic(const Problem& problem, double rows) {
  Weighing weighing{rows / 2, 0, true, {}, std::vector<double>(problem.terms.count() + 1), {}};
  for (int size = 0; size <= problem.max_size; ++size) {
    weighing.by_size.push_back(-size * std::log(rows) / 2);
    weighing.variance.push_back(1 / rows);
  }
  return weighing;
}

std::vector<double> inclusion_by_brute_force(const LeastSquaresSpace& space) {
  const Terms& terms = space.terms;
  Fitter fitter(space.triangle, terms, Target::baseline);
  std::vector<double> inclusion(terms.count());
  double total = 0;
  for (unsigned mask = 0; mask < 1u << terms.count(); ++mask) {
    Subset subset;
    for (int t = 0; t < terms.count(); ++t)
      if (mask >> t & 1) subset.push_back(t);
    const Fit fit = fitter.fit(subset);
    if (!terms.allows(subset) || fitter.has_idle_term(fit)) continue;
    const double weight = std::exp(space.log_weight(fit) - space.seed()->log_weight);
    total += weight;
    for (int t : subset) inclusion[t] += weight;
  }
  for (double& each : inclusion) each /= total;
  return inclusion;
}

SumState sum_on(const LeastSquaresSpace& space, int threads) {
  Runtime runtime(threads);
  ExactSum sum(space, 0, runtime);
  sum.run({});
  CHECK(sum.finished());
  return sum.state();
}

Sample sample_on(const LeastSquaresSpace& space, int threads) {
  Runtime runtime(threads);
  return sample_models(space, {0.03, 1}, {}, runtime);
}

void test_groups_rules_and_dependent_columns() {
  std::mt19937 random(1);
  int summed = 0;
  for (int round = 0; round < 24; ++round) {
    const Note note("round", round);
    const int p = 3 + round % 8;
    const Data data = make_data(random, p + 1, p, true, 3, round % 3 ? 0 : 4);
    const Terms terms = make_terms(random, p, round & 1, round & 2);
    const Problem problem{data.triangle, terms, 0, p};
    Runtime runtime;
    const LeastSquaresSpace space(problem, by_bic(problem, 12), 3, runtime);
    if (!space.seed()) continue;  // the rules allow no model
    ++summed;
    const std::vector<double> inclusion = inclusion_by_brute_force(space);
    const Sums sums = sum_on(space, 1).finished;
    for (int t = 0; t < terms.count(); ++t)
      CHECK(std::abs(sums.by_term[t] / sums.total - inclusion[t]) < 1e-6);
  }
  CHECK(summed >= 18);
}

// Enough columns that a sum has several tasks.
void test_threads_change_no_digit() {
  std::mt19937 random(2);
  const int p = 24;
  const Data data = make_data(random, 4 * p, p, false, 3, 0);
  const Terms terms = Terms::singles(p);
  const Problem problem{data.triangle, terms, 0, p};
  Runtime runtime;
  const LeastSquaresSpace space(problem, by_bic(problem, 4 * p), 3, runtime);
  const SumState state = sum_on(space, 1);
  const Sums& sums = state.finished;
  CHECK(state.accepted > 3);
  CHECK(sums.by_term == sum_on(space, 3).finished.by_term);
  const Sample sample = sample_on(space, 1);
  CHECK(sample.finished);
  CHECK(sample.inclusion == sample_on(space, 3).inclusion);
  for (int t = 0; t < p; ++t)
    CHECK(std::abs(sample.inclusion[t] - sums.by_term[t] / sums.total) < 0.06);
}

}  // namespace

int main() {
  test_groups_rules_and_dependent_columns();
  test_threads_change_no_digit();
}
