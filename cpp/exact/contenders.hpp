// Between the fits that results hold and the contenders of the search layer, which knows no RSS.
#pragma once

#include <utility>
#include <vector>

#include "model/selection.hpp"
#include "search/standings.hpp"

namespace leapwise {

inline Contender contender_of(Fit fit) {
  const double least = fit.least_rss();
  return {
      std::move(fit.terms), std::move(fit.columns), std::move(fit.coef), fit.rss, fit.error, least};
}

inline Selection selection_of(std::vector<Standing> standings) {
  Selection selection;
  selection.reserve(standings.size());
  for (auto& [model, proved, tied, bound] : standings) {
    Fit fit{std::move(model.terms), std::move(model.columns), std::move(model.coef), model.loss,
            model.error};
    selection.push_back({std::move(fit), proved, tied, bound});
  }
  return selection;
}

}  // namespace leapwise
