// Stepwise procedures: single additions and removals, until a rule says stop.
#pragma once

#include <optional>
#include <vector>

#include "model/score.hpp"
#include "model/selection.hpp"
#include "runtime/runtime.hpp"

namespace leapwise {

struct Procedure {
  enum class Test { criterion, p_value, f };

  bool adds = true, drops = true;
  std::optional<Subset> start = Subset{};  // nothing means every term
  Test test = Test::criterion;
  Score score{};                 // the criterion, for every size in reach
  double enter = 0, remove = 0;  // the thresholds of the other tests
  int largest_exact = 0;         // an exact fit of greater size shows only that the rows ran out
};

struct Step {
  bool adds;
  Subset terms;  // that entered or left
  int size;      // this and the RSS are those after the step
  double rss;
};

enum class Ending { no_move, threshold, exact, saturated, size_limit, cycle, stopped };

struct Walk {
  Subset start, end;
  std::vector<Step> steps;  // the first holds no terms, and describes the start
  Ending ending;
};

// Throws std::invalid_argument for a start that breaks the rules or has no residual freedom.
Walk walk(const Problem& problem, const Procedure& procedure, Runtime& runtime);

}  // namespace leapwise
