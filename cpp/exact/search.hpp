// The exact search: the models of least RSS at every size, or the best by a criterion.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "exact/dependence.hpp"
#include "exact/judge.hpp"
#include "exact/seeds.hpp"
#include "exact/tree.hpp"
#include "model/selection.hpp"
#include "search/tree_search.hpp"

namespace leapwise {

struct ExactResult {
  Selection models;
  double seconds_needed = 0;                       // the estimate, where the search gave up; else 0
  std::vector<std::pair<int, double>> open_sizes;  // with no model yet, and their RSS bounds
};

class Search : public TreeSearch {
 public:
  // The problem's terms and triangle, and the runtime, must outlive the search.
  Search(const Problem& problem, Goal goal, Runtime& runtime);

  ExactResult result();

  Bounds bounds_used = Bounds::automatic;  // set before any work
  // How many sizes and columns of its nodes a forced bound has ruled out.
  std::int64_t pruned() const { return commons_.pruned; }

 private:
  Search(const Problem& problem, Goal goal, Runtime& runtime, Dependence dependence);
  static Scope scope_of(const Problem& problem, const Dependence& dependence, Target target);
  void rule_out_unreachable_sizes();
  void cut_first_pieces();
  std::vector<double> undecidable_bounds();

  std::unique_ptr<Explorer> make_explorer() override;
  void consider(Subset model) override { judge_.offer(std::move(model)); }
  bool seed(double deadline) override { return seeds_.offer(deadline); }
  bool must_walk_alone() const override { return commons_.must_walk_alone; }

  const Problem problem_;
  const Dependence dependence_;
  Judge judge_;
  Seeds seeds_{problem_, board_, judge_, runtime_};
  Commons commons_;
};

// The best model of each size, with an RSS within the relative `gap` of the least.
ExactResult best_subsets(const Problem& problem, double gap, const Budget& budget,
                         Runtime& runtime);

}  // namespace leapwise
