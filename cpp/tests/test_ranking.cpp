// The order, the limit and the ties of one ranking.
#include <algorithm>
#include <random>

#include "search/ranking.hpp"
#include "tests/check.hpp"

using namespace leapwise;

namespace {

Entry entry(Subset terms, double score, double error = 0) {
  return {{terms, terms, {}, score, error}, score - error, score + error};
}

std::vector<Subset> kept(Ranking& ranking) {
  ranking.put_in_order();
  std::vector<Subset> subsets;
  for (int i = 0; i < ranking.kept(); ++i) subsets.push_back(ranking.entries()[i].model.terms);
  return subsets;
}

void test_it_keeps_the_best_few() {
  for (int count : {1, 3, 40}) {
    const Note note("count and seed", count);
    std::mt19937 random(count);
    std::vector<int> order(200);
    for (int t = 0; t < 200; ++t) order[t] = t;
    std::ranges::shuffle(order, random);
    Ranking ranking(count, 0);
    for (int t : order) ranking.add(entry({t}, 1000 - t));
    std::vector<Subset> expected;
    for (int place = 0; place < count; ++place) expected.push_back({199 - place});
    CHECK(kept(ranking) == expected);
    CHECK(ranking.limit() == 800 + count);
    CHECK(!ranking.tied_runner_up());
  }
}

void test_a_model_enters_once() {
  Ranking ranking(2, 0);
  CHECK(ranking.add(entry({0}, 1)));
  CHECK(!ranking.add(entry({0}, 1)));
  CHECK(ranking.holds({0}));
  CHECK(ranking.limit() == infinity);
}

void test_ties_go_to_the_smaller_and_then_the_earlier() {
  Ranking ranking(2, 0);
  ranking.add(entry({0, 1}, 1.00, 0.1));
  ranking.add(entry({5}, 1.01, 0.1));
  ranking.add(entry({3}, 1.02, 0.1));
  CHECK(kept(ranking) == std::vector<Subset>{{3}, {5}});
  CHECK(ranking.tied_runner_up()->model.terms == Subset{0, 1});
}

void test_a_chain_of_ties_does_not_drift_upwards() {
  Ranking ranking(1, 0);
  for (int t = 20; t >= 0; --t) ranking.add(entry({t}, 1 + 0.15 * (20 - t), 0.1));
  CHECK(kept(ranking) == std::vector<Subset>{{19}});
  CHECK(ranking.limit() == 1.1);
}

void test_within_keeps_all_that_are_close() {
  Ranking ranking(1, 2.5);
  for (int t = 9; t >= 0; --t) ranking.add(entry({t}, t));
  CHECK(kept(ranking) == std::vector<Subset>{{0}, {1}, {2}});
}

void test_only_models_of_one_size_are_marked_as_tied() {
  std::vector<Entry> entries{entry({0}, 1, 0.1), entry({0, 1}, 1, 0.1), entry({1}, 1.1, 0.1),
                             entry({2}, 2, 0.1)};
  mark_ties(entries);
  std::vector<bool> tied;
  for (const Entry& each : entries) tied.push_back(each.tied);
  CHECK(tied == std::vector{true, false, true, false});
}

}  // namespace

int main() {
  test_it_keeps_the_best_few();
  test_a_model_enters_once();
  test_ties_go_to_the_smaller_and_then_the_earlier();
  test_a_chain_of_ties_does_not_drift_upwards();
  test_within_keeps_all_that_are_close();
  test_only_models_of_one_size_are_marked_as_tied();
}
