#include "glm/estimate.hpp"

#include <algorithm>
#include <cmath>

#include "exact/contenders.hpp"

namespace leapwise::glm {
namespace {

// Reading the clock more often would cost time, and less often would delay a stop.
constexpr std::int64_t work_between_checks = 1 << 20;
// The intercept has a part in a direction if the slopes' parts do not cancel it to this share.
constexpr double uncancelled_share = 1e-6;

// Makes the slopes of the model's coefficients, and returns the intercept.
double to_data_units(Contender& model, const Sample& sample) {
  double intercept = 0;
  if (sample.has_intercept()) intercept = model.coef[0], model.coef.erase(model.coef.begin());
  for (int i = 0; i < model.size(); ++i) {
    model.coef[i] *= sample.factor[model.columns[i]];
    intercept -= model.coef[i] * sample.problem.mean[model.columns[i]];
  }
  return intercept;
}

}  // namespace

Spend stop_by_throwing(Runtime& runtime) {
  return [&runtime, unchecked = std::int64_t(0)](std::int64_t work) mutable {
    if ((unchecked += work) < work_between_checks) return;
    unchecked = 0;
    throw_if_stopped(runtime);
  };
}

Result Result::of(Standings standings, const Sample& sample) {
  std::vector<double> intercepts;
  for (Standing& each : standings.models) intercepts.push_back(to_data_units(each.model, sample));
  return {selection_of(std::move(standings.models)), std::move(intercepts),
          std::move(standings.open_sizes)};
}

Estimate estimate(const Problem& problem, Subset subset, Runtime& runtime) {
  const Sample sample(problem, Sample::in_place, runtime);
  Newton newton(sample, stop_by_throwing(runtime), &runtime);
  return estimate(newton, newton.fit(std::move(subset)));
}

Estimate estimate(Newton& newton, Contender model) {
  const Sample& sample = newton.sample;
  const Problem& problem = sample.problem;
  Estimate result;
  static_cast<Inference&>(result) = newton.infer(model);
  const int first = sample.has_intercept(), k = model.size() + first;
  result.deviance = model.loss;
  result.is_perfect = model.loss <= sample.least_loss();
  result.level = first ? model.coef[0] : 0;
  result.intercept = to_data_units(model, sample);
  result.columns = std::move(model.columns);
  result.slopes = std::move(model.coef);

  const auto factor = [&](int i) {
    return i < first ? 1 : sample.factor[result.columns[i - first]];
  };
  for (int i = 0; i < k; ++i)
    for (int j = 0; j < k; ++j) result.covariance[std::size_t(i) * k + j] *= factor(i) * factor(j);
  std::vector<bool> is_free(k);
  for (std::vector<double>& direction : result.free_directions) {
    double shift = first ? direction[0] : 0, parts = std::abs(shift);
    for (int i = first; i < k; ++i) {
      is_free[i] = is_free[i] || direction[i] != 0;
      const double part = (direction[i] *= factor(i)) * problem.mean[result.columns[i - first]];
      shift -= part;
      parts += std::abs(part);
    }
    result.is_intercept_separated |= std::abs(shift) > uncancelled_share * parts;
  }
  for (int i = first; i < k; ++i)
    if (is_free[i]) result.separated.push_back(result.columns[i - first]);
  return result;
}

}  // namespace leapwise::glm
