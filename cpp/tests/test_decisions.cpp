// What the rules make of each decision, against the rules applied to every subset.
#include <algorithm>
#include <set>

#include "search/decisions.hpp"
#include "tests/check.hpp"
#include "tests/problems.hpp"

using namespace leapwise;

namespace {

// The models at the leaves of the whole tree.
void collect(Decisions& decisions, int terms, int next, std::multiset<Subset>& found) {
  while (next < terms && decisions.state(next) != Decisions::open) ++next;
  if (next == terms) return void(found.insert(decisions.piece(decisions.length()).forced));
  const int length = decisions.length();
  if (decisions.include(next)) collect(decisions, terms, next, found);
  decisions.undo_to(length);
  decisions.exclude(next);
  collect(decisions, terms, next, found);
  decisions.undo_to(length);
}

void test_the_leaves_are_the_allowed_models_once_each() {
  for (int seed = 0; seed < 200; ++seed) {
    const Note note("seed", seed);
    std::mt19937 random(seed);
    const Terms terms = make_terms(random, 8, seed % 2, true, seed % 4 == 1 ? seed % 5 : 8);
    const Redundancy none = Redundancy::none(terms);
    Decisions decisions(terms, none);
    const auto reachable = decisions.reachable(none.least_width, 8);
    std::multiset<Subset> allowed, found;
    for (int bits = 0; bits < 1 << terms.count(); ++bits) {
      Subset subset;
      int size = 0;
      for (int t = 0; t < terms.count(); ++t)
        if (bits >> t & 1) subset.push_back(t), size += terms.width(t);
      if (!terms.allows(subset)) continue;
      allowed.insert(subset);
      CHECK(reachable[size] > 0);
    }
    if (terms.limits_count() && !terms.has_groups()) continue;  // the largest size says it all
    if (decisions.adopt({})) collect(decisions, terms.count(), 0, found);
    CHECK(found == allowed);
  }
}

void test_a_circuit_leaves_one_subset_of_each_span() {
  const Terms terms = Terms::singles(3);
  const Redundancy sum{{{0, 1, 2}}, {0, 0, 0}};
  Decisions decisions(terms, sum);
  std::multiset<Subset> found;
  collect(decisions, 3, 0, found);
  CHECK(found == std::multiset<Subset>{{}, {0}, {0, 1}, {1}, {2}});
}

void test_whole_terms_reach_only_some_sizes() {
  const Terms terms(std::vector{0, 0, 1, 1, 1});
  const Redundancy none = Redundancy::none(terms);
  Decisions decisions(terms, none);
  CHECK(decisions.limits_sizes);
  CHECK(
      std::ranges::equal(decisions.reachable(none.least_width, 5), std::vector{1, 0, 1, 1, 0, 1}));
}

void test_models_that_lack_an_early_term_come_after() {
  const Terms terms = Terms::singles(4);
  const Redundancy none = Redundancy::none(terms);
  Decisions decisions(terms, none);
  CHECK(decisions.adopt({{0}, {1}, 0, {}}));
  CHECK(decisions.all_after({0, 1}));
  CHECK(!decisions.all_after({0, 2}));
  CHECK(!decisions.all_after({1, 2}));
}

}  // namespace

int main() {
  test_the_leaves_are_the_allowed_models_once_each();
  test_a_circuit_leaves_one_subset_of_each_span();
  test_whole_terms_reach_only_some_sizes();
  test_models_that_lack_an_early_term_come_after();
}
