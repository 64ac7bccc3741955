// The exact search: the best models of every size, or by a criterion, by leaps and bounds.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "exact/dependence.hpp"
#include "exact/explorer.hpp"
#include "model/selection.hpp"
#include "runtime/runtime.hpp"
#include "search/leaderboard.hpp"
#include "search/piece.hpp"

namespace leapwise {

struct ExactResult {
  Selection models;

  double seconds_needed = 0;                       // the estimate, where the search gave up; else 0
  std::vector<std::pair<int, double>> open_sizes;  // with no model yet, and their RSS bounds
};

class Search {
 public:
  // The problem's terms and triangle, and the runtime, must outlive the search.
  Search(const Problem& problem, Goal goal, Runtime& runtime);

  // The models kept and the pieces left are all that a search needs to go on, here or elsewhere.
  std::vector<Subset> models();
  std::size_t model_count() const { return board_.count(); }
  const std::vector<Piece>& pieces() const { return pieces_; }
  // Both check what they are given.
  void offer(std::vector<Subset> models);
  void set_pieces(std::vector<Piece> pieces);

  // Works until the search ends, the budget does, the runtime stops, or its clock passes `until`.
  // Sizes are proved together if the budget allows, and otherwise from the ends inwards.
  void run(const Budget& budget, double until = infinity);
  // Works on all sizes together, with no planning, for one slice.
  void advance(const Slice& slice);

  bool finished() const { return pieces_.empty(); }
  // The time that the pieces left would take on one thread of a typical machine.
  double estimate_seconds(double deadline);
  // The estimate that made run() give up, or 0.
  double seconds_needed() const { return plan_.gave_up; }
  ExactResult result();

  Bounds bounds_used = Bounds::automatic;  // set before any work
  Pruned pruned() const;

 private:
  void rule_out_unreachable_sizes();
  void seed(double deadline);
  bool review_plan(const Budget& budget);
  void advance_by_plan(double until, double limit);
  void advance_end(bool smallest, const Slice& slice);
  std::vector<Piece> explore(std::vector<Piece> pieces, const Slice& slice);
  std::vector<Piece> explore(std::vector<Piece> pieces, const Slice& slice, int threads);
  Explorer& explorer(int thread);
  std::int64_t work() const;
  std::vector<double> open_bounds() const;
  void report_progress();

  const Problem problem_;
  Runtime& runtime_;
  const Dependence dependence_;
  const int max_size_;
  Leaderboard board_;
  Judge judge_;
  std::vector<Piece> pieces_;
  std::vector<std::unique_ptr<Explorer>> explorers_;

  // The plan. All times are in seconds.
  struct {
    bool begun = false, seeded = false, seems_too_large = false;
    double next_review = 0, needed = 0, finish_at = -1, gave_up = 0;
    double together = 0, smallest = 0, largest = 0;  // spent so far
    double work = 0;                                 // done in that time
  } plan_;
};

// The best model of each size, with an RSS within the relative `gap` of the least.
ExactResult best_subsets(const Problem& problem, double gap, const Budget& budget,
                         Runtime& runtime);

}  // namespace leapwise
