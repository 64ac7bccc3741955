// The exact search against fresh fits of every subset, and against itself when cut into pieces.
#include <algorithm>
#include <map>

#include "exact/search.hpp"
#include "tests/check.hpp"
#include "tests/problems.hpp"

using namespace leapwise;

namespace {

// Every allowed model of up to `max_size`, by size and then by RSS.
std::map<int, std::vector<Fit>> brute_force(const Problem& problem) {
  Fitter fitter(problem.triangle, problem.terms, Target::baseline);
  std::map<int, std::vector<Fit>> models;
  const auto extend = [&](const auto& self, Subset subset, int next) -> void {
    const Fit fit = fitter.fit(subset);
    if (fit.size() > problem.max_size) return;
    if (problem.terms.allows(subset) && !fitter.has_idle_term(fit))
      models[fit.size()].push_back(fit);
    subset.push_back(0);
    for (int t = next; t < problem.terms.count(); ++t) subset.back() = t, self(self, subset, t + 1);
  };
  extend(extend, {}, 0);
  for (auto& [size, fits] : models) std::ranges::sort(fits, {}, &Fit::rss);
  return models;
}

Goal best_few(int n_best) {
  Goal goal;
  goal.n_best = n_best;
  return goal;
}

Selection solve(const Problem& problem, const Goal& goal, int threads, Target target,
                Bounds bounds = Bounds::automatic) {
  Runtime runtime(threads, target);
  Search search(problem, goal, runtime);
  search.bounds_used = bounds;
  search.run({});
  CHECK(search.finished());
  return search.result().models;
}

bool same_subsets(const Selection& a, const Selection& b) {
  return std::ranges::equal(a, b, [](const Choice& x, const Choice& y) {
    return x.fit.terms == y.fit.terms && x.proved && y.proved;
  });
}

void check_against_brute_force(const Problem& problem, int n_best) {
  const Selection found = solve(problem, best_few(n_best), 1, Target::baseline);
  for (Target target : supported_targets())
    CHECK(same_subsets(found, solve(problem, best_few(n_best), 1, target)));
  for (Bounds bounds : {Bounds::dual, Bounds::perspective, Bounds::dominance})
    CHECK(same_subsets(found, solve(problem, best_few(n_best), 1, default_target(), bounds)));
  if (check::is_brief) return;
  auto choice = found.begin();
  for (const auto& [size, fits] : brute_force(problem))
    for (int place = 0; place < std::min<int>(n_best, fits.size()); ++place, ++choice) {
      CHECK(choice != found.end() && choice->proved && choice->fit.size() == size);
      CHECK(std::abs(choice->fit.rss - fits[place].rss) <=
            2 * (choice->fit.error + fits[place].error));
    }
  CHECK(choice == found.end());
}

void test_groups_rules_and_dependent_columns() {
  std::mt19937 random(1);
  int undecidable = 0;
  for (int round = 0; round < 240; ++round) {
    const Note note("round", round);
    const int p = 2 + random() % 10, rows = round % 5 ? p + 1 : std::max(2, p - 3);
    const double spread = round % 4 == 1 ? 1e-7 : round % 4 == 2 ? 1e-2 : 3;
    const int dependent = round % 3 == 0 && spread > 1e-3 ? 3 + random() % 3 : 0;
    const Data data = make_data(random, rows, p, rows > p, spread, dependent);
    const Terms terms = make_terms(random, p, random() % 2, random() % 2);
    const int n_best = 1 + random() % 3;
    Runtime runtime;
    if (Dependence({data.triangle, terms}, runtime).blur.is_undecidable)
      ++undecidable;
    else
      check_against_brute_force({data.triangle, terms}, n_best);
  }
  CHECK(undecidable <= 10);  // about 3, by the standard library's random numbers
}

// Enough columns for the dual bound, and so few sizes that brute force can follow.
void test_many_columns() {
  std::mt19937 random(2);
  for (int round = 0; round < 6; ++round) {
    const Note note("round", round);
    const int p = 26 + round;
    const Data data = make_data(random, 60, p, false, round % 2 ? 10 : 1, round < 4 ? 0 : 13);
    const Terms terms = make_terms(random, p, round % 3 == 2, round % 3 == 1);
    check_against_brute_force({data.triangle, terms, 0, 4}, 1 + round % 2);
  }
}

void test_a_limit_on_the_terms() {
  std::mt19937 random(7);
  for (int round = 0; round < 12; ++round) {
    const Note note("round", round);
    const int p = 12 + round % 3, rows = round % 4 ? p + 1 : p - 2;
    const Data data = make_data(random, rows, p, rows > p, 3, round % 3 ? 0 : 5);
    const Terms terms = make_terms(random, p, true, round % 5 == 0, 2 + round / 3);
    check_against_brute_force({data.triangle, terms}, 1 + round % 2);
  }
}

// So many columns that S is not stored, and that the threads share its passes.
void test_hundreds_of_columns() {
  std::mt19937 random(5);
  const int p = 430;
  const Terms terms = Terms::singles(p);
  const Data data = make_data(random, 40, p, false, 3, 0);
  for (double ridge : {0.0, 2.0}) {
    const Problem problem{with_ridge(data.triangle, terms, ridge), terms, 0, ridge ? 4 : 3};
    const Selection found = solve(problem, {}, 1, default_target());
    CHECK(same_subsets(found, solve(problem, {}, 3, Target::baseline)));
  }
}

// A score gives each size an RSS to beat, and must pick what a search of every size would.
void test_an_rss_to_beat() {
  std::mt19937 random(3);
  const int p = 34;
  const Data data = make_data(random, 90, p, false, 5, 0);
  const Terms terms = Terms::singles(p);
  const Problem problem{data.triangle, terms};
  const Selection all = solve(problem, {}, 1, default_target());
  for (double penalty : {0.002, 0.01, 0.05}) {
    Goal goal;
    goal.score.logarithmic = true;
    for (int k = 0; k <= p; ++k)
      goal.score.slope.push_back(1), goal.score.offset.push_back(penalty * k);
    const auto score = [&](const Choice& c) {
      return std::log(c.fit.rss) + penalty * c.fit.size();
    };
    CHECK(same_subsets(solve(problem, goal, 1, default_target()),
                       {*std::ranges::min_element(all, {}, score)}));
  }
}

// Each slice goes to a new search, as it does through a checkpoint or a cluster.
void test_threads_and_pieces() {
  std::mt19937 random(4);
  for (int round = 0; round < 4; ++round) {
    const Note note("round", round);
    const int p = 40;
    const Data data = make_data(random, 55, p, false, 2, round == 1 ? 17 : 0);
    const Terms terms = make_terms(random, p, round == 2, round == 3);
    const Problem problem{data.triangle, terms};
    const Selection whole = solve(problem, best_few(2), 1, default_target());
    for (int threads : {2, 8})
      CHECK(same_subsets(whole, solve(problem, best_few(2), threads, default_target())));

    Runtime runtime;
    Search first(problem, best_few(2), runtime);
    std::vector<Subset> models;
    std::vector<Piece> pieces = first.pieces();
    int slices = 0;
    for (; !pieces.empty(); ++slices) {
      Search search(problem, best_few(2), runtime);
      search.offer(models);
      search.set_pieces(pieces);
      search.advance({.work = 200'000});
      models = search.models();
      pieces = search.pieces();
      const Selection so_far = search.result().models;
      for (const Choice& best : whole) {
        const auto own = std::ranges::find(so_far, best.fit.size(),
                                           [](const Choice& c) { return c.fit.size(); });
        CHECK(own == so_far.end() || own->rss_bound <= best.fit.rss + best.fit.error);
        CHECK(own == so_far.end() || !own->proved || own->fit.rss <= best.fit.rss + best.fit.error);
      }
      if (pieces.empty()) CHECK(same_subsets(whole, so_far));
    }
    CHECK(slices > 1);
  }
}

}  // namespace

int main() {
  test_groups_rules_and_dependent_columns();
  test_many_columns();
  test_a_limit_on_the_terms();
  test_hundreds_of_columns();
  test_an_rss_to_beat();
  test_threads_and_pieces();
}
