#include "average/space.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/relations.hpp"

namespace leapwise {
namespace {

// Dependencies are clear if they would still be plain with this much noise in every column, which
// leaves other residuals above 1e-3. Less would trust the sampler's rounded figures too far.
constexpr double clear_noise = 5e-5;

const Weighing& checked(const Weighing& weighing, const Problem& problem) {
  if (std::ssize(weighing.by_size) <= problem.max_size ||
      std::ssize(weighing.variance) <= problem.max_size ||
      std::ssize(weighing.by_count) <= problem.terms.count())
    throw std::invalid_argument("the tables of weights must cover every size");
  return weighing;
}

}  // namespace

ModelSpace::ModelSpace(const Problem& given, Weighing tables, int kept, bool with_likelihood,
                       Runtime& runtime)
    : problem(given),
      weighing(checked(tables, given)),
      n_best(std::max(kept, 1)),
      has_likelihood(with_likelihood),
      least_rss_(with_likelihood ? 0 : exact_rss(given.triangle)),
      may_depend_(triangle.p),
      term_may_depend_(terms.count()) {
  Runtime quiet(runtime, runtime.threads);  // so that this reports no progress
  find_dependencies(quiet);
  for (int j = 0; j < triangle.p; ++j) term_may_depend_[terms.of_column(j)] |= may_depend_[j];
}

void ModelSpace::find_dependencies(Runtime& runtime) {
  if (triangle.p >= triangle.rows) return std::ranges::fill(may_depend_, 1), void();
  const std::vector<Relation> relations = relations_among(triangle, runtime);
  for (const Relation& relation : relations)
    for (int j : relation.columns) may_depend_[j] = 1;
  // The columns that could stand in for those of a blurred dependency are not all listed.
  if (!std::ranges::all_of(relations, [](const Relation& each) {
        return each.is_plain || each.is_surely_blurred || !(each.is_exact || each.may_be_blurred);
      }))
    std::ranges::fill(may_depend_, 1);
  if (relations.empty() || !std::ranges::all_of(relations, &Relation::is_plain)) return;
  const Triangle noisy = triangle.with_noise_times(clear_noise / rank_tolerance);
  has_clear_dependencies_ =
      std::ranges::all_of(relations_among(noisy, runtime), &Relation::is_plain);
}

std::vector<double> ModelSpace::count_by_size(std::span<const int> some) const {
  constexpr double endless = 1e100;
  const bool by_terms = terms.limits_count() && terms.max_terms() < problem.max_size;
  const int most = by_terms ? terms.max_terms() : problem.max_size;
  std::vector<double> ways(most + 1);
  ways[0] = 1;
  for (int t : some) {
    const int width = by_terms ? 1 : terms.width(t);
    const bool is_forced = std::ranges::binary_search(terms.forced(), t);
    for (int k = most; k >= 0; --k)
      ways[k] = (is_forced ? 0 : ways[k]) + (k >= width ? ways[k - width] : 0);
    if (std::ranges::max(ways) > endless) break;
  }
  return ways;
}

std::vector<Standing> ModelSpace::ranked(const std::vector<WeighedModel>& models,
                                         const std::function<Contender(const Subset&)>& fit) const {
  Ranking ranking(std::max(int(models.size()), 1), 0);
  for (const WeighedModel& each : models) {
    Contender model = fit(each.terms);
    const auto score = [&](double change) {
      return -log_weight(model.size(), int(model.terms.size()), model.loss + change);
    };
    const double low = score(-model.error), high = score(model.error);
    if (high < infinity) ranking.add({std::move(model), low, high});
  }
  ranking.put_in_order();
  std::vector<Entry> entries = ranking.entries();
  mark_ties(entries);
  std::vector<Standing> standings;
  for (Entry& entry : std::span(entries).first(ranking.kept()))
    standings.push_back({std::move(entry.model), false, entry.tied, 0});
  return standings;
}

}  // namespace leapwise
