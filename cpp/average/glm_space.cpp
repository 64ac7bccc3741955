#include "average/glm_space.hpp"

#include <algorithm>
#include <cmath>

#include "average/held_terms.hpp"

namespace leapwise {
namespace {

// Models within this distance of the seed's log weight are remembered, up to this much memory. More
// of either would spare a long sample some fits.
constexpr double memorable = 15;
constexpr std::size_t most_bytes = 128 << 20;
// A fit takes about this many passes over the rows, and its ranks and its memory take this work.
constexpr int passes_per_fit = 5, work_around_fit = 20000;

}  // namespace

void GlmModel::add_to(Sums& sums, double weight) const {
  const int one = int(sums.separated.size()), k = int(u.size());
  for (int j : separated) sums.separated[j] += weight;
  sums.product(one, one) += weight;
  for (int a = 0; a < k; ++a) {
    sums.product(one, places[a]) += weight * u[a];
    for (int b = 0; b <= a; ++b)
      sums.product(places[a], places[b]) += weight * (u[a] * u[b] + covariance[a * k + b]);
  }
}

GlmSpace::GlmSpace(const glm::Problem& given, Weighing tables, const Guide& approximation, int kept,
                   Runtime& runtime, const std::optional<Subset>& start)
    : ModelSpace(given.base, std::move(tables), kept, true, runtime),
      sample(given, glm::Sample::packed, runtime),
      guide(approximation.problem, approximation.weighing, 1, runtime, start),
      guide_mean_(approximation.mean),
      guide_scale_(approximation.scale) {
  Fits fits(*this, glm::stop_by_throwing(runtime));
  const auto offer = [&](const Subset& subset) {
    if (!terms.allows(subset)) return;
    const double weight = fits(subset, infinity)->log_weight;
    if (weight > (seed_ ? seed_->log_weight : -infinity)) seed_ = {weight, subset};
  };
  if (!guide.seed()) return;
  if (start) offer(*start);
  offer(guide.seed()->terms);
}

GlmSpace::Fits::Fits(const GlmSpace& space, glm::Spend spend)
    : space_(space),
      spend_(std::move(spend)),
      newton_(space.sample, [this](std::int64_t work) { work_ += work, spend_(work); }),
      guide_fitter_(space.guide.triangle, space.terms, space.sample.target) {}

std::shared_ptr<const GlmModel> GlmSpace::Fits::operator()(const Subset& subset, double floor,
                                                           bool for_bound) {
  if (const auto known = space_.recall(subset))
    if (const std::int64_t work = known->log_weight > floor ? known->whole_work : known->fit_work)
      return spend_(work), known;
  const auto model = std::make_shared<GlmModel>();
  spend_(work_ = work_around_fit);
  const Fit least_squares = ranks().fit(subset);
  const int size = least_squares.size(), count = int(subset.size());
  const bool has_weight =
      space_.offset(size, count) > -infinity && !ranks().has_idle_term(least_squares);
  if (!has_weight && !for_bound) return model;

  model->fit = newton_.fit(least_squares, start_for(least_squares));
  if (!has_weight) return model;
  model->log_weight = space_.log_weight(size, count, model->fit.loss);
  model->fit_work = work_;
  if (model->log_weight > floor) describe(*model), model->whole_work = work_;
  if (!space_.seed() || model->log_weight > space_.seed()->log_weight - memorable)
    space_.remember(model);
  return model;
}

// The guide's fit, in the units of the sample. It is empty if the two disagree on the rank.
std::vector<double> GlmSpace::Fits::start_for(const Fit& least_squares) {
  const glm::Sample& rows = space_.sample;
  const Fit guess = guide_fitter_.fit(least_squares.terms);
  if (guess.columns != least_squares.columns) return {};
  const std::span<const double> mean = space_.guide_mean_, scale = space_.guide_scale_;
  std::vector<double> start(rows.has_intercept(), mean.back());
  for (int i = 0; i < guess.size(); ++i) {
    const int j = guess.columns[i];
    const double slope = guess.coef[i] * scale.back() / scale[j];
    start.push_back(slope / rows.factor[j]);
    if (rows.has_intercept()) start[0] += slope * (rows.problem.mean[j] - mean[j]);
  }
  return start;
}

// Fills in u and its covariance. The level is as in glm/estimate.hpp.
//
// A separated slope is left out with the intercept held, so it changes no row where its column is
// 0. The level is then that of the other slopes, whose variance is finite.
void GlmSpace::Fits::describe(GlmModel& model) {
  const glm::Problem& asked = space_.sample.problem;
  const glm::Estimate found = glm::estimate(newton_, model.fit);
  const int first = space_.sample.has_intercept(), k = model.fit.size() + first, p = asked.p();
  std::vector<double> to_level(k), units;  // the level as a combination of the model's coefficients
  std::vector<int> kept;
  double level = found.level;
  for (int i = first; i < k; ++i) {
    const int j = found.columns[i - first];
    if (std::ranges::find(found.separated, j) != found.separated.end()) {
      level += (to_level[i] = -asked.mean[j]) * found.slopes[i - first];
      continue;
    }
    kept.push_back(i);
    model.places.push_back(j);
    units.push_back(asked.scale[j]);
    model.u.push_back(-found.slopes[i - first] * asked.scale[j]);
  }
  model.separated = found.separated;
  if (found.is_intercept_separated) model.separated.push_back(p);

  const int slopes = int(kept.size()), m = slopes + first;
  const auto covariance = [&](int i, int j) {
    return asked.dispersion * found.covariance[i * k + j];
  };
  model.covariance.resize(m * m);
  for (int a = 0; a < slopes; ++a)
    for (int b = 0; b <= a; ++b)
      model.covariance[a * m + b] = covariance(kept[a], kept[b]) * units[a] * units[b];
  if (!first) return;
  model.places.push_back(p);
  model.u.push_back(found.is_intercept_separated ? -space_.sample.null_link : -level);
  if (found.is_intercept_separated) return;
  to_level[0] = 1;
  double* row = &model.covariance[slopes * m];
  for (int i = 0; i < k; ++i) {
    if (to_level[i] == 0) continue;
    for (int b = 0; b < slopes; ++b) row[b] += to_level[i] * covariance(i, kept[b]) * units[b];
    for (int j = 0; j < k; ++j) row[slopes] += to_level[i] * covariance(i, j) * to_level[j];
  }
}

std::shared_ptr<const GlmModel> GlmSpace::recall(const Subset& subset) const {
  const std::uint64_t key = key_of(subset);
  const std::scoped_lock lock(mutex_);
  const auto found = remembered_.find(key);
  return found != remembered_.end() && found->second->fit.terms == subset ? found->second : nullptr;
}

void GlmSpace::remember(std::shared_ptr<const GlmModel> model) const {
  const std::uint64_t key = key_of(model->fit.terms);
  const std::size_t bytes = 512 + sizeof(double) * (model->covariance.size() + 4 * model->u.size());
  const std::scoped_lock lock(mutex_);
  if (bytes_ > most_bytes) return;
  bytes_ += bytes;
  remembered_.insert_or_assign(key, std::move(model));
}

glm::Result GlmSpace::rank(const std::vector<WeighedModel>& models) const {
  Fits fits(*this, [](std::int64_t) {});
  const auto fit = [&](const Subset& subset) { return fits(subset, infinity, true)->fit; };
  return glm::Result::of({ranked(models, fit), {}}, sample);
}

double GlmSpace::fit_work(int size) const {
  return double(passes_per_fit * glm::Pass(sample, {}).work(size + 1) + work_around_fit);
}

std::vector<int> GlmSpace::order_terms(Runtime& runtime) const {
  return guide.strongest_first(true, runtime);
}

double GlmSpace::work_of_all(std::span<const int> order) const {
  const std::vector<double> ways = count_by_size(order);
  double work = 0;
  for (int size = 0; size <= problem.max_size; ++size) work += ways[size] * fit_work(size);
  return work;
}

}  // namespace leapwise
