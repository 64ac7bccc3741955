// The cutoffs of the leaderboard, and what its standings claim.
#include <cmath>

#include "search/standings.hpp"
#include "tests/check.hpp"

using namespace leapwise;

namespace {

constexpr double exact = 1e-20;
const std::vector<double> nothing_left(4, infinity);

Contender model(Subset terms, double loss, double error = 0) {
  return {terms, terms, {}, loss, error};
}

Goal by_penalty(double penalty) {
  Goal goal;
  goal.score = {{1, 1, 1, 1}, {0, penalty, 2 * penalty, infinity}};
  return goal;
}

void test_each_size_has_its_own_cutoff() {
  Leaderboard board({}, 1, 3, exact);
  board.add(model({0}, 5));
  board.add(model({1}, 4));
  board.add(model({2}, 6));
  board.rule_out(3);
  CHECK(board.cutoff(0) < 0);
  CHECK(board.cutoff(1) == 4);
  CHECK(board.cutoff(2) == infinity);
  CHECK(!board.admits(3, 1, 0));
  CHECK(board.admits(1, 4.05, 0.1));
  CHECK(!board.may_want({1}, 1, 0));
  CHECK(board.count() == 1);
}

// A long ranking is sorted only now and then, so its last models may wait for a reader to sort it.
void test_reading_the_entries_brings_the_cutoff_up_to_date() {
  Goal goal;
  goal.n_best = 20;
  Leaderboard board(goal, 1, 1, exact);
  for (int t = 0; t < goal.n_best; ++t) board.add(model({t}, 1 + t));
  CHECK(board.entries().size() == 20);
  CHECK(board.cutoff(1) == 20);
}

void test_a_score_sets_the_cutoff_of_every_size() {
  Leaderboard board(by_penalty(1), 0, 3, exact);
  board.add(model({0}, 5));
  CHECK(std::abs(board.cutoff(0) - 6) < 1e-9);
  CHECK(std::abs(board.cutoff(2) - 4) < 1e-9);
  CHECK(board.cutoff(3) < 0);
  board.add(model({1}, 0));
  CHECK(board.cutoff(0) == exact);
  CHECK(board.cutoff(2) < 0);
}

void test_a_gap_lowers_the_cutoff_and_the_bound() {
  Goal goal;
  goal.gap = 0.25;
  Leaderboard board(goal, 1, 3, exact);
  board.add(model({0}, 5));
  CHECK(board.cutoff(1) == 4);
  const Standing standing = standings_of(board, nothing_left, {}, 3).models[0];
  CHECK(!standing.proved);
  CHECK(standing.loss_bound == 4);
}

void test_surplus_ties_name_the_subset_to_beat() {
  Leaderboard board({}, 1, 3, exact);
  board.add(model({1}, 5, 0.1));
  CHECK(!board.has_surplus_ties());
  board.add(model({3}, 5, 0.1));
  CHECK(board.has_surplus_ties());
  CHECK(*board.tie_to_beat(1, 5) == Subset{3});
  CHECK(!board.tie_to_beat(1, 4));
  CHECK(board.may_want({2}, 1, 5));
  CHECK(!board.may_want({4}, 1, 5));
}

void test_only_the_bounds_prove() {
  Leaderboard board({}, 1, 3, exact);
  board.add(model({0}, 5));
  board.add(model({0, 1}, 3));
  const Standings standings = standings_of(board, {infinity, infinity, 2.5, 1}, {}, 3);
  CHECK(standings.models[0].proved);
  CHECK(standings.models[0].loss_bound == 5);
  CHECK(!standings.models[1].proved);
  CHECK(standings.models[1].loss_bound == 2.5);
  CHECK(standings.open_sizes == std::vector<std::pair<int, double>>{{3, 1}});
}

void test_what_rounding_leaves_open_is_not_proved() {
  Leaderboard board({}, 1, 3, exact);
  board.add(model({0}, 5));
  board.add_doubt(model({1}, 2));
  Contender imprecise = model({0, 2}, 3.1, 0.5);
  imprecise.least_loss = 2.6;
  board.add(model({0, 1}, 3));
  board.add(imprecise);
  board.add(model({0, 1, 2}, 1));
  const Standings standings = standings_of(board, nothing_left, {infinity, 9, 9, 0.5}, 3);
  std::vector<double> bounds;
  for (const Standing& standing : standings.models) {
    CHECK(!standing.proved);
    bounds.push_back(standing.loss_bound);
  }
  CHECK(bounds == std::vector{2.0, 2.6, 0.5});
}

}  // namespace

int main() {
  test_each_size_has_its_own_cutoff();
  test_reading_the_entries_brings_the_cutoff_up_to_date();
  test_a_score_sets_the_cutoff_of_every_size();
  test_a_gap_lowers_the_cutoff_and_the_bound();
  test_surplus_ties_name_the_subset_to_beat();
  test_only_the_bounds_prove();
  test_what_rounding_leaves_open_is_not_proved();
}
