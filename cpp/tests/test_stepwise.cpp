// The updated factor and the searches on it, against fresh Householder fits of every subset.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <utility>

#include "stepwise/improve.hpp"
#include "stepwise/moves.hpp"
#include "stepwise/paths.hpp"
#include "stepwise/swaps.hpp"
#include "tests/check.hpp"
#include "tests/problems.hpp"

using namespace leapwise;

namespace {

bool near(double a, double b, double share = 1e-8) { return std::abs(a - b) <= share * b + 1e-20; }

std::map<int, double> least_rss_by_size(const Terms& terms, Fitter& fitter) {
  std::map<int, double> least;
  for (int bits = 0; bits < 1 << terms.count(); ++bits) {
    Subset subset;
    for (int t = 0; t < terms.count(); ++t)
      if (bits >> t & 1) subset.push_back(t);
    if (!terms.allows(subset)) continue;
    const Fit fit = fitter.fit(subset);
    double& rss = least.try_emplace(fit.size(), fit.rss).first->second;
    rss = std::min(rss, fit.rss);
  }
  return least;
}

void check_path(const Selection& path, const Terms& terms, Fitter& fitter,
                const std::map<int, double>& least) {
  int last = -1;
  for (const Choice& choice : path) {
    const Fit fresh = fitter.fit(choice.fit.terms);
    CHECK(terms.allows(fresh.terms) && !fitter.has_idle_term(fresh));
    CHECK(fresh.size() > std::exchange(last, fresh.size()));
    CHECK(choice.fit.columns == fresh.columns && near(choice.fit.rss, fresh.rss));
    for (int i = 0; i < fresh.size(); ++i)
      CHECK(std::abs(choice.fit.coef[i] - fresh.coef[i]) < 1e-7 * (1 + std::abs(fresh.coef[i])));
    CHECK(choice.rss_bound <= least.at(last) * (1 + 1e-8));
    CHECK(!choice.proved || near(fresh.rss, least.at(last)));
  }
}

// No model that is one addition, removal or exchange of a term away is the better of its size.
void check_fixed_point(const std::map<int, Fit>& best, const Terms& terms, Fitter& fitter) {
  for (const auto& [size, model] : best)
    for (int out = -1; out < terms.count(); ++out)
      for (int in = -1; in < terms.count(); ++in) {
        Subset subset = model.terms;
        std::erase(subset, out);
        if (!terms.allows(subset)) continue;
        if (in >= 0 && !std::ranges::binary_search(subset, in))
          subset = exchanged(subset, {}, {&in, 1});
        if (!terms.allows(subset)) continue;
        const Fit other = fitter.fit(subset);
        if (other.size() == size || in < 0 || out < 0)
          CHECK(best.at(other.size()).rss <= other.rss * (1 + 1e-8));
      }
}

void searches_agree_with_refitting(Target target, int seed, double ridge) {
  const Note note("seed", seed);
  std::mt19937 random(seed);
  const int p = 9;
  const bool wide = seed & 1;
  const Data data = make_data(random, wide ? 6 : p + 1, p, !wide, 1, seed & 2 ? 4 : 0);
  const Terms terms = make_terms(random, p, seed & 4, seed & 8);
  const Triangle triangle = with_ridge(data.triangle, terms, ridge);
  const Problem problem{.triangle = triangle, .terms = terms, .freedom = wide ? 6. : 30.};
  Runtime runtime(1, target);
  Fitter fitter(triangle, terms, target);
  const std::map<int, double> least = least_rss_by_size(terms, fitter);

  const Selection forward = forward_path(problem, false, runtime);
  const Selection swapped = forward_path(problem, true, runtime);
  const Selection backward = wide && ridge == 0 ? Selection{} : backward_path(problem, runtime);
  CHECK(forward.empty() == least.empty() && swapped.size() == forward.size());
  for (std::size_t i = 0; i < forward.size(); ++i) CHECK(swapped[i].fit.rss <= forward[i].fit.rss);

  std::map<int, Fit> best;
  for (const Subset& subset : improve(problem, runtime)) {
    const Fit fit = fitter.fit(subset);
    CHECK(terms.allows(subset) && !fitter.has_idle_term(fit));
    CHECK(best.emplace(fit.size(), fit).second);
  }
  check_fixed_point(best, terms, fitter);
  for (const Selection* path : {&forward, &swapped, &backward}) {
    check_path(*path, terms, fitter, least);
    if (path == &swapped || (path == &backward && wide)) continue;  // `improve` takes neither
    for (const Choice& choice : *path)
      CHECK(best.at(choice.fit.size()).rss <= choice.fit.rss * (1 + 1e-8));
  }
}

// The triangle of a table with a header and the response first.
Data read_data(std::ifstream file) {
  std::string line;
  CHECK(std::getline(file, line));
  const int p = static_cast<int>(std::ranges::count(line, ','));
  std::vector<std::vector<double>> columns(p + 1);
  double value;
  for (int i = 0; file >> value; ++i, file.ignore()) columns[(i + p) % (p + 1)].push_back(value);
  const int n = static_cast<int>(columns[0].size());
  std::vector<double> rows;
  for (std::vector<double>& x : columns) {
    const double mean = std::reduce(x.begin(), x.end()) / n;
    for (double& entry : x) entry -= mean;
    const double length = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
    for (double entry : x) rows.push_back(entry / length);
  }
  std::vector<int> all(p);
  std::iota(all.begin(), all.end(), 0);
  Factor factor(Target::baseline);
  factor.load({rows.data(), n, p, n, false}, all);
  Data data;
  for (int j = 0; j <= p; ++j) {
    CHECK(factor.eliminate(j));
    data.values.insert(data.values.end(), factor.column(j), factor.column(j) + p + 1);
  }
  data.triangle = {data.values.data(), p + 1, p, p + 1};
  return data;
}

// Every maintained vector is compared with fresh fits.
void long_walks_do_not_drift(Target target, const Data& data) {
  std::mt19937 random(1);
  const int p = data.triangle.p;
  const Terms terms = Terms::singles(p);
  Runtime runtime(1, target);
  Fitter fitter(data.triangle, terms, target);
  Walker walker({data.triangle, terms}, runtime);
  walker.factor.tableau();
  for (int step = 1; step <= 10000; ++step) {
    const int t = random() % p;
    walker.holds(t) ? walker.drop({&t, 1}) : walker.add({&t, 1});
    if (step % 500) continue;
    const Subset model = walker.terms();
    CHECK(near(walker.rss(), fitter.fit(model).rss, 1e-10));
    const Move in = additions(walker).at(0), out = removals(walker).at(0);
    CHECK(near(in.rss, fitter.fit(exchanged(model, {}, {&in.term, 1})).rss));
    CHECK(near(out.rss, fitter.fit(exchanged(model, {&out.term, 1}, {})).rss));
    const Neighbour swap = best_swaps(walker).at(0);
    CHECK(near(swap.rss, fitter.fit(swap.terms).rss, 1e-6));
  }
}

}  // namespace

int main() {
  for (Target target : supported_targets()) {
    const Note note("target", name_of(target));
    const int seeds = check::is_brief ? 160 : 800;
    for (int seed = 0; seed < seeds; ++seed) searches_agree_with_refitting(target, seed, 0);
    for (int seed = 0; seed < 96; ++seed) searches_agree_with_refitting(target, seed, 0.05);
    std::mt19937 random(0);
    for (bool upper : {true, false})
      long_walks_do_not_drift(target, make_data(random, 41, 40, upper, 1e-4, 0));
    Data shrunk = make_data(random, 12, 40, false, 1e-2, 0);
    shrunk.triangle.ridge = 1e-6;
    long_walks_do_not_drift(target, shrunk);
    if (const char* shared = std::getenv("LEAPWISE_SHARED"); shared && *shared)
      long_walks_do_not_drift(
          target, read_data(std::ifstream(std::string(shared) + "/data/bench/tecator100.csv")));
  }
}
